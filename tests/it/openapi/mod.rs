//! `terrashim new --from-openapi`, `override.hcl` and `terrashim sync`.

mod attributes;
mod gitea;
mod habits;
mod input;
mod life;
mod overrides;
mod requests;
mod resources;
mod secrets;
mod sync;

use crate::support::{Engine, Run, TERRASHIM, Workspace, any_engine};

/// A folder with a document, `api.yaml`, from which the provider `t` is generated.
struct Author(Workspace);

impl Author {
    fn on(engine: Engine, document: &str) -> Author {
        let workspace = Workspace::new(engine);
        workspace.write("api.yaml", document).write("cli.tfrc", "");
        workspace.write("providers.tf", &required_provider("t"));
        Author(workspace)
    }

    fn with(document: &str) -> Author {
        Author::on(any_engine().into_iter().next().unwrap(), document)
    }

    /// With the provider generated and checked.
    #[track_caller]
    fn of(document: &str) -> Author {
        let author = Author::with(document);
        author.generate("").succeeds();
        author.terrashim("check --provider t").succeeds();
        author
    }

    fn terrashim(&self, arguments: &str) -> Run {
        Run::of(self.program(TERRASHIM).args(arguments.split_whitespace()))
    }

    fn generate(&self, flags: &str) -> Run {
        self.terrashim(&format!("new t --from-openapi api.yaml {flags}"))
    }

    fn engine(&self, arguments: &str) -> Run {
        self.terrashim(&format!("run --provider t -- {} {arguments}", self.engine.0.display()))
    }

    /// A generated file, to look for phrases in.
    #[track_caller]
    fn file(&self, name: &str) -> Run {
        Run { code: Some(0), stdout: self.read(&format!("t/{name}")), stderr: String::new() }
    }

    /// The names of the types that have a file.
    fn types(&self) -> Vec<String> {
        let files =
            std::fs::read_dir(self.path("t")).unwrap().map(|file| file.unwrap().file_name());
        let names =
            files.filter_map(|file| Some(file.to_str()?.strip_suffix(".provider.hcl")?.into()));
        let mut names: Vec<String> = names.filter(|name| name != "skipped").collect();
        names.sort();
        names
    }
}

impl std::ops::Deref for Author {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.0
    }
}

fn required_provider(name: &str) -> String {
    format!(
        "terraform {{\nrequired_providers {{\n{name} = {{ source = \"example.com/acme/{name}\" }}\n}}\n}}\n"
    )
}

/// An OpenAPI 3 document with these lines under `paths` and `components.schemas`, in YAML's flow style.
///
/// In `paths`, `<Name` is a JSON request with that schema, and `>Name` such a response.
fn document(paths: &str, schemas: &str) -> String {
    let json = "{content: {application/json: {schema: @$1}}}";
    let expand = |text: &str, pattern: &str, with: &str| {
        regex::Regex::new(pattern).unwrap().replace_all(text, with).into_owned()
    };
    let indent =
        |text: &str| text.lines().map(|line| format!("    {}\n", line.trim())).collect::<String>();
    let paths = expand(paths, r"<(\w+)", &format!("requestBody: {json}"));
    let paths = expand(&paths, r">(\w+)", &format!("responses: {{200: {json}}}"));
    let text = format!(
        "openapi: 3.0.3\ninfo: {{title: Things}}\npaths: {{\n{}  }}\ncomponents:\n  schemas: {{\n{}    }}\n",
        indent(&paths),
        indent(schemas)
    );
    expand(&text, r"@(\w+)", "{$$ref: '#/components/schemas/$1'}")
}

/// The paths of a resource that is created as `New`, updated as `Edit` and read as `Thing`.
const THINGS: &str = "'/things': {post: {<New, >Thing}},
    '/things/{id}': {get: {>Thing}, patch: {<Edit, >Thing}, delete: {}},";

/// A document in which a thing has an ID, and `properties` in all three of its schemas.
fn things_with(properties: &str, more_schemas: &str) -> String {
    let schemas = format!(
        "Thing: {{properties: {{id: {{type: integer, readOnly: true}}, {properties}}}}},
         New: @Thing, Edit: @Thing, {more_schemas}"
    );
    document(THINGS, &schemas)
}
