//! What generated requests do at an API: each follows its own schema, and no guess destroys.

use serde_json::{Value, json};

use super::{Author, document};
use crate::rest::mock::{FIRST_ID, Mock, Seen, Store, reply};

const PATHS: &str = "
    '/me': {get: {}},
    '/patches': {post: {<Named, >Thing}}, '/patches/{id}': {get: {>Thing}, patch: {<Steps, >Thing}, delete: {}},
    '/remarks': {post: {<Named, >Thing}}, '/remarks/{id}': {get: {>Thing}, patch: {<Remark, >Thing}, delete: {}},
    '/wides': {post: {<Sized, >Thing}}, '/wides/{id}': {get: {>Thing}, put: {<Sized}, patch: {<Flag}, delete: {}},
    '/stricts': {post: {<Sized, >Thing}}, '/stricts/{id}': {get: {>Thing}, put: {<Closed}, delete: {}},
    '/volumes': {post: {<Sized, >Thing}}, '/volumes/{id}': {get: {>Thing}, patch: {<Named}, delete: {}},
    '/volumes/{id}/actions/resize': {post: {<Size}}, '/volumes/{id}/snapshots': {post: {<Size}},
    '/opaques': {post: {<Named, >Thing}}, '/opaques/{id}': {get: {>Thing}, put: {<Free}, delete: {}},
    '/boxes': {post: {<Boxed, >Boxed}}, '/boxes/{box_id}': {get: {>Boxed}, put: {<BoxEdit, >Boxed}, delete: {}},
    '/batches': {post: {<Nameds, >Things}}, '/batches/{id}': {get: {>Thing}, delete: {}},
    '/hosts': {post: {<Named, >Host}}, '/hosts/{id}': {get: {>Boxed}, delete: {}},
    '/options': {post: {<Option, >Option}}, '/options/{id}': {get: {>Option}, patch: {<Option, >Option}, delete: {}},
    '/zones': {post: {<Zone, >Zone}}, '/zones/{id}': {get: {>Zone}, put: {<Zone, >Zone}, delete: {}},
    '/records': {post: {<Record, >Record}}, '/records/{name}/{type}': {get: {>Record}, put: {<Flag}, delete: {}},
    '/pods': {post: {<Pod, >Pod}}, '/pods/{name}': {get: {>Pod}, put: {<Pod, >Pod}, delete: {}},
    '/forms': {post: {>Thing, requestBody: {content: {application/x-www-form-urlencoded: {schema: @Form,
      encoding: {joined: {explode: false}, deep: {style: deepObject}}}}}}},
    '/forms/{id}': {get: {>Thing}, delete: {}},
    '/betas': {post: {<Named, >Thing}, parameters: [{in: header, name: Api-Version, required: true, schema: {enum: [beta]}}]},
    '/betas/{id}': {delete: {parameters: [{in: query, name: force}]}, parameters: [{in: query, name: force, required: true}],
      get: {parameters: [{in: query, name: force}], responses: {200: {content: {application/vnd.t+json: {schema: @Thing}}}}}},";
const SCHEMAS: &str = "
    S: {type: string}, N: {type: integer}, Id: {type: integer, readOnly: true}, List: {type: array, items: @S}, Free: {type: object},
    Named: {required: [name], properties: {name: @S}}, Nameds: {type: array, items: @Named},
    Size: {required: [size], properties: {size: @N}}, Sized: {allOf: [@Named, @Size]}, Flag: {properties: {flag: {type: boolean}}},
    Thing: {allOf: [@Sized, @Flag, {properties: {id: @Id}}]}, Things: {type: array, items: @Thing},
    Closed: {additionalProperties: false, properties: {name: @S}},
    Steps: {type: array, items: {properties: {op: @S, path: @S, value: {}}}}, Remark: {properties: {patch: @Steps, comment: @S}},
    Plain: {properties: {id: @Id, name: @S}}, Boxed: {properties: {box: @Plain}},
    BoxEdit: {required: [box_id], properties: {box: @Plain, box_id: @N}}, Host: {properties: {box: @Plain, root_password: @S}},
    Option: {required: [parent], properties: {id: @Id, \"\\u0040id\": {type: string, readOnly: true}, allowed: @List, ttl: {type: integer, default: 60},
      parent: {type: string, nullable: true}, steps: {type: array, uniqueItems: true, items: @S}, update_time: @S,
      color: {oneOf: [{enum: [red]}, {enum: ['']}]}, labels: {additionalProperties: {type: string, nullable: true}},
      policy: {allOf: [{properties: {id: {type: string, readOnly: true}}}, {required: [id]}]}}},
    Zone: {required: [type], properties: {id: @Id, type: @S}, discriminator: {propertyName: type, mapping: {ip: IpZone, dns: DnsZone}}},
    IpZone: {allOf: [@Zone, {required: [gateway], properties: {gateway: @S}}]},
    DnsZone: {$ref: '#/components/schemas/Zone', required: [host], properties: {host: @S}},
    Record: {required: [name, type], properties: {name: @S, type: @S, flag: {type: boolean}}},
    Pod: {properties: {note: @S, metadata: {properties: {name: @S}}}},
    Form: {properties: {joined: @List, deep: @List, plain: @List}}";

fn config(name: &str, size: u8, option: &str, zone: &str) -> String {
    let named = ["patch", "remark", "box"].map(|ty| (ty, format!("name = \"{name}\"")));
    let fixed = ["opaque", "batch", "host", "beta"].map(|ty| (ty, "name = \"one\"".to_owned()));
    let others = [
        ("wide", format!("name = \"{name}\"\nsize = 1")),
        ("strict", format!("name = \"{name}\"\nsize = 1")),
        ("volume", format!("name = \"one\"\nsize = {size}")),
        ("option", option.into()),
        ("zone", zone.into()),
        ("record", "name = \"www\"\ntype = \"A\"".into()),
        ("pod", "metadata = { name = \"one\" }".into()),
        ("form", "joined = [\"x\", \"y\"]\ndeep = [\"z\"]\nplain = [\"p\", \"q\"]".into()),
    ];
    let all = named.into_iter().chain(fixed).chain(others);
    all.map(|(ty, arguments)| format!("resource \"t_{ty}\" \"a\" {{\n{arguments}\n}}\n")).collect()
}

/// Keeps each collection's one object, in whatever wrapping its requests have.
fn api(request: &Seen, store: &mut Store) -> Option<crate::rest::mock::Reply> {
    let (collection, body) = (request.path.split('/').nth(1)?, request.json());
    let place = format!("/{collection}");
    let steps = body.get("patch").unwrap_or(&body).as_array().filter(|_| request.method == "PATCH");
    match (request.method.as_str(), steps) {
        _ if collection == "me" => return None,
        ("GET", _) => {}
        ("DELETE", _) => return store.objects.remove(&place).map(|_| reply(204, Value::Null)),
        (_, Some(steps)) => steps.iter().for_each(|step| {
            let object = store.objects.get_mut(&place).unwrap();
            object[&step["path"].as_str().unwrap()[1..]] = step["value"].clone();
        }),
        _ => {
            let object = store.objects.entry(place.clone()).or_insert(json!({"id": FIRST_ID}));
            let sent = body.get("box").or(body.get(0)).unwrap_or(&body);
            for (name, value) in sent.as_object().into_iter().flatten() {
                object[name] = value.clone();
            }
            object["@id"] = json!("/elsewhere");
            object["update_time"] = json!(request.method);
        }
    }
    let object = store.objects.get(&place)?;
    Some(reply(
        200,
        match (collection, request.method.as_str()) {
            ("hosts", "POST") => json!({"box": object, "root_password": "shown-once"}),
            ("hosts" | "boxes", _) => json!({"box": object}),
            ("batches", "POST") => json!([object]),
            _ => object.clone(),
        },
    ))
}

#[test]
fn each_request_sends_what_its_schema_has_and_changes_stay_in_place() {
    let (author, mock) = (Author::of(&document(PATHS, SCHEMAS)), Mock::start());
    author.env("T_URL", &mock.url);
    mock.behave(api);
    let option = "allowed = [\"guest\"]\nttl = 5\nsteps = [\"z\", \"a\"]\ncolor = \"\"\n\
        labels = { owner = null }\npolicy = { id = \"p1\" }";
    author.config(&config("one", 1, option, "type = \"ip\"\ngateway = \"g\""));
    author.engine("apply -auto-approve").succeeds();
    let sent = json!({"allowed": ["guest"], "ttl": 5, "steps": ["z", "a"], "color": "", "parent": null,
        "labels": {"owner": null}, "policy": {"id": "p1"}});
    assert_eq!(mock.only("POST /options").json(), sent);
    assert_eq!(mock.only("POST /batches").json(), json!([{"name": "one"}]));
    assert_eq!(mock.only("POST /records").json(), json!({"name": "www", "type": "A"}));
    assert_eq!(mock.only("POST /forms").text, "deep%5B%5D=z&joined=x%2Cy&plain=p&plain=q");
    assert_eq!(mock.only("POST /betas").header("api-version"), "beta");
    assert_eq!(author.state("t_option.a")["id"], FIRST_ID);

    mock.forget();
    let second = config("two", 2, "", "type = \"dns\"\nhost = \"h\"");
    author.config(&second);
    let applied = author.engine("apply -auto-approve").succeeds();
    applied.says(&["0 added, 8 changed, 0 destroyed"]).never_says(&["The API changed"]);
    let renamed = &mock.only("PATCH /patches").json()[0];
    assert_eq!([&renamed["path"], &renamed["value"]], ["/name", "two"]);
    assert_eq!(mock.only("PATCH /remarks").json()["patch"][0], *renamed);
    assert_eq!(mock.only("PUT /wides").json(), json!({"name": "two", "size": 1}));
    assert_eq!(mock.only("PUT /stricts").json(), json!({"name": "two"}));
    assert_eq!(mock.only("PUT /boxes").json(), json!({"box": {"name": "two"}, "box_id": FIRST_ID}));
    let resize = mock.only("POST /volumes");
    assert!(resize.path.ends_with("/actions/resize") && resize.json() == json!({"size": 2}));
    assert_eq!(mock.seen("PATCH /wides").len() + mock.seen("PATCH /volumes").len(), 0);
    let (option, zone) = (mock.only("PATCH /options").json(), mock.only("PUT /zones").json());
    assert!(option.get("allowed") == Some(&Value::Null) && option["ttl"] == 60, "{option}");
    assert!(zone["host"] == "h" && zone["gateway"].is_null(), "{zone}");
    assert_eq!(mock.seen("GET /betas")[0].header("accept"), "application/vnd.t+json");
    assert_eq!(author.state("t_host.a")["root_password"], "shown-once");
    assert_eq!(author.state("t_option.a")["update_time"], "PATCH");

    author.config(&second.replace("{ name = \"one\" }", "{ name = \"two\" }"));
    author.engine("plan").succeeds().says(&["1 to add, 0 to change, 1 to destroy"]);
    author.config(
        &second.replace("\"t_opaque\" \"a\" {\nname = \"one", "\"t_opaque\" \"a\" {\nname = \"two"),
    );
    author.engine("plan").fails_with(&["t_opaque", "name"]);
    author
        .file("opaque.provider.hcl")
        .says(&["# check: the body of PUT /opaques/{id} has no schema"]);
}

#[test]
fn paging_visits_every_object_and_a_name_finds_one() {
    let listed = |name: &str, parameters: &str| {
        format!(
            "'/{name}': {{post: {{<Named, >Thing}}, get: {{>Things, parameters: [{parameters}]}}}}, '/{name}/{{id}}': {{delete: {{}}}},\n"
        )
    };
    let paths = listed("offsets", "{in: query, name: offset}, {in: query, name: limit}")
        + &listed("zeros", "{in: query, name: page, schema: {minimum: 0}}")
        + "'/flows': {post: {<Named, >Thing, description: 'If one of this name already exists, it is updated.'}},
           '/flows/filter': {post: {<Filter, >Things}}, '/flows/{id}': {get: {>Thing}, delete: {}},";
    let schemas = format!("{SCHEMAS}, Filter: {{properties: {{offset: @N, limit: @N}}}}");
    let (author, mock) = (Author::of(&document(&paths, &schemas)), Mock::start());
    author.env("T_URL", &mock.url);
    // It gives three objects to a page, whatever is asked.
    mock.behave(|request, _| {
        let thing = |id: u64| json!({"id": id, "name": format!("n{id}")});
        let number = |name| request.parameter(name).map(|text| text.parse::<u64>().unwrap());
        let first = number("offset").or(number("page").map(|page| 3 * page));
        let first = first.or(request.json()["offset"].as_u64()).unwrap_or(0);
        Some(reply(
            200,
            match request.line().as_str() {
                "POST /offsets" | "POST /zeros" | "GET /flows/4" => thing(4),
                _ => (first..10.min(first + 3)).map(thing).collect(),
            },
        ))
    });
    let found = "resource \"t_offset\" \"a\" { name = \"n4\" }\nresource \"t_zero\" \"a\" { name = \"n4\" }\n\
        data \"t_flow\" \"a\" { name = \"n4\" }\ndata \"t_zero\" \"a\" { id = 8 }\n";
    author.config(found);
    author.engine("apply -auto-approve").succeeds();
    assert_eq!(author.state("data.t_flow.a")["id"], 4);
    assert_eq!(author.state("data.t_zero.a")["name"], "n8");
    author.config(&format!("{found}resource \"t_flow\" \"a\" {{ name = \"n7\" }}"));
    author.engine("apply -auto-approve").fails_with(&["1 to add, 0 to change", "exists"]);
    assert!(!mock.lines("/flows").contains(&"POST /flows".into()));
}
