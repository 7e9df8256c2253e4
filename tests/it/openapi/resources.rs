//! From paths to resources, their requests and the provider's settings.

use super::{Author, THINGS, document, things_with};

const SCHEMAS: &str = "
    S: {type: string},
    New: {required: [name], properties: {name: @S}}, Edit: @New,
    Thing: {properties: {id: {type: integer}, name: @S}},
    Things: {type: array, items: @Thing},";

fn of_paths(paths: &str, schemas: &str) -> Author {
    Author::of(&document(paths, &format!("{SCHEMAS}{schemas}")))
}

#[test]
fn each_form_of_path_becomes_its_resource() {
    let author = of_paths(
        "'/buckets/{bucket}': {get: {>Thing}, put: {<New}, delete: {}},
         '/roles/{role}': {get: {>Thing}, post: {<New}, delete: {}},
         '/tokens': {get: {>Things}, post: {<New, >Thing}}, '/tokens/{tokenId}': {delete: {}},
         '/stars/{user}': {get: {responses: {204: {}}}, put: {}, delete: {}},
         '/pets': {post: {<Thing, >Thing}, put: {<Thing}}, '/pets/{petId}': {get: {>Thing}, delete: {}},
         '/teams/{id}/keys/': {post: {<New, >Thing}},
         '/teams/{team}/keys/{id}/': {get: {>Thing}, put: {<New}, patch: {<New}, delete: {}},
         '/orgs/{org}/repos': {post: {<New, >Repo}}, '/import': {post: {<New, >Repo}},
         '/repos/{owner}/{repo}': {get: {>Repo}, delete: {}},
         '/orgs/{id}/squads': {post: {<New, >Squad}}, '/squads/{id}': {get: {>Squad}, put: {<New}, delete: {}},
         '/theme': {get: {>New}, patch: {<New}}, '/health': {get: {}},",
        "Repo: {properties: {uid: {type: boolean}, name: @S, owner: @Thing}}, Squad: {properties: {id: @S, name: @S}}",
    );
    assert_eq!(author.types(), ["bucket", "key", "pet", "repo", "role", "squad", "star", "token"]);
    author.file("bucket.provider.hcl").says(&[
        r#"path = "/buckets/${self.name}" create { method = "PUT" body = merge({ name = self.name }, fields) }"#,
        "# check: {bucket} is taken to be the property name",
    ]);
    author
        .file("role.provider.hcl")
        .says(&[r#"create { path = "/roles/${self.name}" body = merge("#]);
    author
        .file("token.provider.hcl")
        .says(&[r#"read { path = "/tokens" next = "#, "match = object.id == self.id }"]);
    author
        .file("star.provider.hcl")
        .says(&["body = null } read { result = {} }"])
        .never_says(&["data"]);
    author.file("pet.provider.hcl").says(&[r#"update { method = "PUT" path = "/pets" }"#]);
    author
        .file("key.provider.hcl")
        .says(&[r#"path = "/teams/${self.team}/keys/${self.id}/" id = int64 attribute "team""#]);
    author.file("repo.provider.hcl").says(&[
        r#"path = "/repos/${self.owner}/${self.name}""#,
        r#"answers the same schema create { path = "/orgs/${self.owner}/repos" }"#,
    ]);
    author.file("squad.provider.hcl").says(&[r#"import_id = "${self.org_id}/${self.id}""#]);
    author.file("skipped.provider.hcl").says(&[
        "/theme (theme): it always exists",
        "# unused: /health",
        "# unused: /import",
    ]);
    author.file("main.tf").says(&[r#"resource "t_token" "example" { name = "example" }"#]);
}

#[test]
fn a_create_reads_the_name_that_only_an_update_sends() {
    let paths = "'/branches': {post: {<Fork, >Thing}},
        '/branches/{name}': {get: {>Thing}, patch: {<New}, delete: {}},";
    let author = of_paths(paths, "Fork: {properties: {new_name: @S}}");
    let name = r#""name" { type = string computed = true stable = true }"#;
    author.file("branch.provider.hcl").says(&[name]);
}

#[test]
fn only_chooses_by_name_or_path_and_keeps_the_names() {
    let collection = |path: &str| {
        format!(
            "'{path}': {{post: {{<New, >Thing}}}}, '{path}/{{id}}': {{get: {{>Thing}}, delete: {{}}}},\n"
        )
    };
    let paths =
        ["/v1/orgs/{org}/labels", "/v1/repos/{repo}/labels", "/v1/accessPolicies", "/v1/addresses"];
    let paths = paths.map(collection).concat() + "'/v1/theme': {get: {>New}, patch: {<New}},";
    let text = document(&paths, SCHEMAS);
    assert_eq!(Author::of(&text).types(), ["access_policy", "address", "org_label", "repo_label"]);

    let author = Author::with(&text);
    author.generate("--only nothing").fails_with(&["no resource that --only names"]);
    author.generate("--only [a").fails_with(&["--only"]);
    author.generate("--only t_a* --only /v1/orgs/{org}/* --only theme").succeeds();
    assert_eq!(author.types(), ["access_policy", "address", "org_label", "theme"]);
    author
        .file("theme.provider.hcl")
        .says(&[r#"adopt = true create { method = "PATCH" } delete { method = null }"#]);
}

#[test]
fn envelopes_queries_and_tasks_are_declared() {
    let author = of_paths(
        "'/boxes': {post: {<Wrapped, >Envelope, parameters: [{in: query, name: zone, required: true}]}},
         '/boxes/{id}': {get: {>Envelope}, delete: {responses: {202: {}}},
           parameters: [{in: query, name: api-version, required: true, schema: {enum: [v2]}}]},
         '/pots': {post: {<New, >Open}}, '/pots/{identifier}': {get: {>Open}, delete: {}},
         '/jobs': {post: {<New, >Number}}, '/jobs/{id}': {get: {>Thing}, patch: {<New, >Task}, delete: {}},",
        "Open: {properties: {errors: @S, result: {type: object}}},
         Wrapped: {properties: {box: @New}}, Number: {type: integer}, Task: {properties: {task: @S}},
         Envelope: {properties: {success: {type: boolean}, result: @Thing}}",
    );
    author.file("box.provider.hcl").says(&[
        "result = response.body.result",
        "create { query = { zone = self.zone } body = { box = fields } }",
        r#"read { query = { "api-version" = "v2" } }"#,
        r#"import_id = "${self.zone}/${self.id}""#,
        "# check: DELETE /boxes/{id} may answer 202",
    ]);
    author.file("pot.provider.hcl").says(&["names no properties", r#"path = "/pots/${self.id}""#]);
    author.file("job.provider.hcl").says(&[
        "create { result = { id = response.body } }",
        "answers a task",
        "update { result = null }",
    ]);
}

#[test]
fn a_list_is_written_where_paging_is_recognised() {
    let cases = [
        ("page", "Things", "length(response.body) > 0 ? { page = page + 1 } : null"),
        (
            "offset",
            "Things",
            "query = { limit = 100 } next = length(response.body) > 0 ? { offset = seen } : null",
        ),
        (
            "pageToken",
            "Tokens",
            "result = response.body.items next = { pageToken = response.body.nextPageToken }",
        ),
        ("url", "Linked", "next = response.body.links.next"),
        (
            "starting_after",
            "More",
            "response.body.has_more ? { starting_after = response.body.data[length(",
        ),
        ("other", "Things", ""),
    ];
    let paths = cases.iter().enumerate().map(|(index, (parameter, answer, _))| {
        format!(
            "'/kind{index}': {{post: {{<New, >Thing}}, get: {{>{answer}, parameters: [{{in: query, name: {parameter}}}, {{in: query, name: limit}}]}}}},
             '/kind{index}/{{id}}': {{get: {{>Thing}}, delete: {{}}}},\n"
        )
    });
    let author = of_paths(
        &paths.collect::<String>(),
        "Tokens: {properties: {items: @Things, nextPageToken: @S}}, More: {properties: {data: @Things, has_more: {type: boolean}}},
         Linked: {properties: {things: @Things, links: {properties: {next: @S}}}}",
    );
    for (index, (_, _, next)) in cases.into_iter().enumerate() {
        let (file, list) = (
            author.file(&format!("kind{index}.provider.hcl")),
            ["list \"t_kind", "identity = true"],
        );
        if next.is_empty() {
            file.never_says(&list)
        } else {
            file.says(&list).says(&[next])
        };
    }
}

#[test]
fn what_needs_a_handler_is_listed_with_its_reason() {
    let paths = "'/files': {post: {requestBody: {content: {multipart/form-data: {}}}}}, '/files/{id}': {get: {>Thing}, delete: {}},
        '/blobs': {post: {requestBody: {content: {application/json: {}}}}}, '/blobs/{id}': {get: {>Thing}, delete: {}},
        '/mutes': {post: {<New}}, '/mutes/{id}': {get: {responses: {200: {}}}, delete: {}},
        '/odds': {post: {<Odd}}, '/odds/{ref}': {get: {>Odd}, delete: {}},
        '/runs/{id}': {get: {>Odd}, delete: {}},";
    let author = Author::with(&document(
        &format!("{THINGS}\n{paths}"),
        &format!("{SCHEMAS} Odd: {{properties: {{a: @S}}}}"),
    ));
    let reasons = [
        "skipped: /files/{id}: POST /files is an upload",
        "skipped: /blobs/{id}: the body of POST /blobs is no object that has a schema",
        "skipped: /mutes/{id}: the answer of GET /mutes/{id} is no object that has a schema",
        "skipped: /odds/{ref}: no property fits {ref}",
        "skipped: /runs/{id}: no POST or PUT creates it",
    ];
    author.generate("").succeeds().says(&reasons).says(&[
        "5 paths skipped",
        "1 place marked",
        "Wrote 1 resource",
    ]);
    author.file("skipped.provider.hcl").says(&reasons);
}

#[test]
fn servers_and_security_schemes_become_settings() {
    let schemes = "
  securitySchemes:
    a: {type: http, scheme: bearer}
    b: {type: http, scheme: basic}
    c: {type: apiKey, in: header, name: X-Api-Key}
    d: {type: apiKey, in: query, name: version}
    e: {type: oauth2, flows: {clientCredentials: {tokenUrl: 'https://login.example.com/token'}}}
servers: [{url: 'https://{region}.example.com/v1/', variables: {region: {default: eu}}}]";
    let author = Author::of(&(things_with("name: {type: string}", "") + schemes));
    author.file("provider.hcl").says(&[
        r#"env = "T_URL" default = "https://eu.example.com/v1""#,
        r#"Authorization = coalesce( "Bearer ${provider.token}", "Basic ${base64encode("#,
        r#""X-Api-Key" = provider.api_key"#,
        "query = { version = provider.api_version }",
        "oauth2 { token_url = provider.token_url",
        r#"sensitive = true env = "T_API_KEY""#,
    ]);
    author.file("README.md").says(&["| `client_secret` | `T_CLIENT_SECRET` |"]);
}

#[test]
fn swagger_2_has_its_own_words() {
    let author = Author::of(
        "swagger: 2.0
basePath: /api
securityDefinitions: {login: {type: basic}}
definitions: {Call: {properties: {sid: {type: string}, friendly_name: {type: string}}}}
responses: {call: {schema: {$ref: '#/definitions/Call'}}}
paths:
  /Calls.json:
    post:
      parameters: [{in: formData, name: FriendlyName, type: string, required: true}]
      responses: {201: {$ref: '#/responses/call'}}
  /Calls/{Sid}.json:
    get: {responses: {200: {$ref: '#/responses/call'}}}
    delete: {}
",
    );
    author.file("provider.hcl").says(&[r#"url = "${provider.url}/api""#, "T_PASSWORD"]);
    author.file("call.provider.hcl").says(&[
        r#"path = "/Calls/${self.sid}.json" headers = { "Content-Type" = "application/x-www-form-urlencoded" }"#,
        r#"create { path = "/Calls.json" }"#,
        r#"replace = true field = "FriendlyName" from = object.friendly_name"#,
    ]);
}

#[test]
fn the_create_is_the_request_that_makes_one_object() {
    let text = document(
        "'/users': {post: {<New, >Thing}}, '/users/{id}': {get: {>Thing}, put: {<New}, post: {<New}, delete: {}},
         '/bulks': {post: {<Names, >Things}}, '/bulks/{name}': {get: {>Thing}, post: {>Thing}, delete: {}},
         '/heaps': {post: {<Names, >Things}}, '/heaps/{id}': {get: {>Thing}, delete: {}},
         '/edits/{id}': {get: {>Edited}, put: {<New, summary: Update an edit}, delete: {}},
         '/grants/{server}': {get: {>Page}, post: {<New}, patch: {<New}, delete: {}},
         '/buckets/{bucket}/policy': {get: {>New}, put: {<New}, delete: {}},
         '/buckets/{bucket}/limits': {get: {>New}, put: {<New}, delete: {summary: Reset the limits}},
         '/lasts': {post: {<New, >Thing}}, '/lasts/{id}': {get: {>Thing}, put: {<New}},
         '/members': {post: {<New, >Thing}, servers: [{url: 'https://other.example.com'}]},
         '/members/{user_id}': {get: {>Thing}, delete: {responses: {200: {}, 202: {}}}},",
        &format!(
            "{SCHEMAS} Names: {{properties: {{names: {{type: array, items: @S}}}}}}, Edited: {{properties: {{id: @S}}}},
             Page: {{properties: {{items: @Things, _pagination: {{type: object}}}}}}"
        ),
    );
    let author = Author::of(&text);
    assert_eq!(author.types(), ["bulk", "limit", "member", "policy", "user"]);
    author.file("user.provider.hcl").says(&["id = int64"]).never_says(&["create {"]);
    author.file("bulk.provider.hcl").says(&[r#"create { path = "/bulks/${self.name}""#]);
    author.file("policy.provider.hcl").never_says(&["adopt"]);
    author.file("limit.provider.hcl").says(&["adopt = true"]);
    author.file("member.provider.hcl").says(&[
        "# check: {user_id} is taken to be the property id",
        "# check: POST /members is on https://other.example.com",
        "may answer 202",
    ]);
    author.file("skipped.provider.hcl").says(&[
        "POST /heaps makes many objects at once",
        "/edits/{id}: no POST or PUT creates it",
        "GET /grants/{server} answers a list of objects",
        "/lasts/{id} (last): no request deletes it",
    ]);
    author.terrashim("sync api.yaml --provider t --only last").succeeds();
    author.file("last.provider.hcl").says(&["id = int64"]).never_says(&["create {", "adopt"]);
}

#[test]
fn types_have_the_names_that_a_person_would_choose() {
    let collections = "/api/0/teams /api/0/projects/{p}/teams /api/0/integration/aws /api/0/vrfs \
        /api/0/shelves /api/0/statuses /api/v1/scalers /api/v2/scalers";
    let collection = |path| {
        format!(
            "'{path}': {{post: {{<New, >Thing}}}}, '{path}/{{id}}': {{get: {{>Thing}}, delete: {{}}}},\n"
        )
    };
    let author = of_paths(&collections.split_whitespace().map(collection).collect::<String>(), "");
    assert_eq!(author.types().join(" "), "aws project_team scaler scaler_v2 shelf status team vrf");
}

#[test]
fn any_get_is_a_probe_and_a_host_needs_no_scheme() {
    let paths = format!(
        "{THINGS} '/health': {{get: {{security: []}}}}, '/regions': {{get: {{}}}}, '/logout': {{get: {{}}}},"
    );
    let rest = "
  securitySchemes: {a: {type: http, scheme: bearer, description: A token. Passwords are deprecated.}}
servers: [{url: //api.example.com/v1}]";
    Author::of(&(document(&paths, SCHEMAS) + rest)).file("provider.hcl").says(&[
        r#"probe = "/regions""#,
        r#"default = "https://api.example.com/v1""#,
        "T_TOKEN",
        "tls { ca_certificate = provider.ca_certificate",
    ]);
}

#[test]
fn a_create_sends_what_it_requires_and_takes_no_other_object_from_a_list() {
    let paths = "'/rules': {post: {<Rule, >Things}}, '/rules/{id}': {get: {>Thing}, delete: {}},";
    let rule =
        "Rule: {required: [kind], properties: {name: @S, kind: {type: string, readOnly: true}}}";
    of_paths(paths, rule).file("rule.provider.hcl").says(&[
        "result = length(response.body) == 1 ? response.body[0] : null",
        r#"calls it read-only attribute "kind" { type = string optional = true"#,
    ]);
}

#[test]
fn what_other_requests_may_change_is_refused_and_never_replaced() {
    let paths = "'/servers': {post: {<Server, >Thing}}, '/servers/{id}': {get: {>Thing}, delete: {}},
        '/servers/{id}/actions/change_type': {post: {<Retype}}, '/servers/{id}/add_route': {post: {<New}},
        '/disks': {post: {<New, >Thing}}, '/disks/{id}': {get: {>Thing}, delete: {}}, '/disks/{id}/attach': {post: {}},";
    let schemas = "L: {type: array, items: @S}, Retype: {required: [size, wipe], properties: {size: @S, wipe: @S}},
        Server: {properties: {size: @S, routes: @L, disk_ids: @L, region: @S}}";
    let server = of_paths(paths, schemas).file("server.provider.hcl");
    assert_eq!(server.stdout.matches("so a change is refused").count(), 3);
    assert_eq!(server.stdout.matches("    replace ").count(), 1);
    server.says(&[
        "update { method = null }",
        r#""region" { type = string optional = true unreadable = true replace"#,
    ]);
}

#[test]
fn a_put_never_repeats_a_member_as_a_read_spells_it() {
    let paths =
        "'/jobs': {post: {<Sent, >Job}}, '/jobs/{id}': {get: {>Job}, put: {<Sent}, delete: {}},";
    let schemas = "Sent: {properties: {max_age: @S}}, Job: {properties: {id: @S, maxAge: @S}}";
    let job = of_paths(paths, schemas).file("job.provider.hcl");
    job.says(&[r#"update { method = "PUT" body = fields }"#]);
}
