//! The `provider` block: a document's servers and security schemes, as settings.

use anyhow::Result;
use indexmap::IndexMap;

use super::{
    document::Node,
    names::{Namespace, snake_case},
    operation::Route,
    section::{Section, in_template},
};
use crate::{
    backends::rest::Casing,
    scaffold::address::{FIRST_VERSION, example_source},
    value::{
        Text,
        hcl::{object, quote},
    },
};

/// The block `provider`, with its settings and its `api`.
pub fn provider_block<'d>(
    name: &str,
    root: Node,
    routes: &'d [Route<'d>],
    casing: Casing,
) -> Result<Section> {
    let mut settings = Settings { provider: name, ..Settings::default() };
    let mut api = Section::new("api");
    let server = server(root);
    let is_absolute = server.starts_with("https://") || server.starts_with("http://");
    let description = match is_absolute {
        true => "The URL that the API's paths start from.",
        false => "The URL of the server, such as `https://api.example.com`.",
    };
    let url = settings.add("url", description, false);
    url.set_some("default", is_absolute.then(|| quote(&server)));
    match server.trim_start_matches('/') {
        path if is_absolute || path.is_empty() => api.set("url", "provider.url"),
        path => api.set("url", format!("\"${{provider.url}}/{}\"", in_template(path))),
    }

    let schemes =
        [root.get("components").follow()?.get("securitySchemes"), root.get("securityDefinitions")];
    for (_, scheme) in schemes.into_iter().flat_map(Node::members) {
        settings.add_scheme(scheme.follow()?, &mut api);
    }
    api.set_some("headers", alternatives(&settings.headers));
    api.set_some("query", alternatives(&settings.query));
    let casing = Casing::NAMES.iter().find(|named| named.0 == casing);
    api.set_some("names", casing.map(|named| quote(named.1)));
    match routes.iter().filter(|route| is_probe(route)).min_by_key(|route| route.path.len()) {
        Some(route) => {
            api.set("probe", quote(route.path));
            api.check(format!("GET {} is taken to succeed only with good credentials", route.path));
        }
        None => api.check("add a probe, so that the 404 of a wrong URL or token drops no object"),
    }

    let mut provider = Section::named("provider", name);
    provider.describe(root.get("info").get("title").text());
    provider.set("source", quote(&example_source(name)));
    provider.set("version", quote(FIRST_VERSION));
    provider.set("files", "[]");
    provider.inner.push(api);
    provider.inner.extend(settings.attributes);
    Ok(provider)
}

/// Whether a GET of `route` says who is logged in.
fn is_probe<'d>(route: &'d Route<'d>) -> bool {
    let last = route.fixed_segments().next_back().unwrap_or_default();
    let is_plain = route.path.starts_with('/')
        && route.path.chars().all(|c| c.is_ascii_alphanumeric() || "/-_".contains(c));
    is_plain
        && ["me", "user", "account", "whoami"].contains(&last)
        && route.operation("GET").is_some()
}

/// The first server's URL, which may be only a path.
fn server(root: Node) -> String {
    let url = match (root.get("servers").items().next(), root.get("host").text()) {
        (Some(server), _) => {
            let fill = |url: String, (name, variable): (&str, Node)| {
                let default = variable.get("default").tree.scalar().unwrap_or_default();
                let text = default.as_str().map_or_else(|| default.to_string(), String::from);
                url.replacen(&format!("{{{name}}}"), &text, 1)
            };
            server.get("variables").members().fold(server.get("url").text().into(), fill)
        }
        (None, "") => root.get("basePath").text().into(),
        (None, host) => {
            let is_plain = root.get("schemes").items().map(Node::text).eq(["http"]);
            let scheme = if is_plain { "http" } else { "https" };
            format!("{scheme}://{host}{}", root.get("basePath").text())
        }
    };
    url.trim_end_matches('/').into()
}

/// For each header or query parameter, the expressions that may give its value.
type Credentials = IndexMap<Text, Vec<String>>;

/// An object in which each name has the first of its values that is set.
fn alternatives(credentials: &Credentials) -> Option<String> {
    let entry = |(name, values): (&Text, &Vec<String>)| match &values[..] {
        [only] => (name.clone(), only.clone()),
        _ => (name.clone(), format!("coalesce(\n    {},\n  )", values.join(",\n    "))),
    };
    let entries: Vec<(Text, String)> = credentials.iter().map(entry).collect();
    let line = |(name, value): &(Text, String)| object([(name, value.clone())].into_iter());
    match &entries[..] {
        [] => None,
        [only] if !only.1.contains('\n') => Some(line(only)),
        _ => {
            let lines =
                entries.iter().map(line).map(|line| format!("  {}\n", &line[2..line.len() - 2]));
            Some(format!("{{\n{}}}", lines.collect::<String>()))
        }
    }
}

#[derive(Default)]
struct Settings<'a> {
    provider: &'a str,
    names: Namespace,
    attributes: Vec<Section>,
    headers: Credentials,
    query: Credentials,
}

impl Settings<'_> {
    fn add(&mut self, name: &str, description: &str, is_sensitive: bool) -> &mut Section {
        let mut attribute = Section::named("attribute", &self.names.claim(name));
        attribute.describe(description);
        attribute.set("type", "string");
        attribute.flag("optional", name != "url");
        attribute.flag("sensitive", is_sensitive);
        let variable = format!("{}_{name}", self.provider.replace('-', "_")).to_uppercase();
        attribute.set("env", quote(&variable));
        self.attributes.push(attribute);
        let last = self.attributes.len() - 1;
        &mut self.attributes[last]
    }

    fn add_header(&mut self, name: &str, value: String) {
        let name = if name.eq_ignore_ascii_case("authorization") { "Authorization" } else { name };
        self.headers.entry(name.into()).or_default().push(value);
    }

    /// Adds the settings of a security scheme, unless an earlier one has brought them.
    fn add_scheme(&mut self, scheme: Node, api: &mut Section) {
        let description = scheme.get("description").text();
        if scheme.get("deprecated").is_true() || description.contains("deprecated") {
            return;
        }
        let flow = match scheme.get("flow").text() {
            "application" => scheme,
            _ => scheme.get("flows").get("clientCredentials"),
        };
        match (scheme.get("type").text(), &*scheme.get("scheme").text().to_lowercase()) {
            ("basic", _) | ("http", "basic") if !self.names.has("password") => {
                self.add("username", "The user, for basic authentication.", false);
                self.add("password", "The password, for basic authentication.", true);
                let login = r#"base64encode("${provider.username}:${provider.password}")"#;
                self.add_header("Authorization", format!("\"Basic ${{{login}}}\""));
            }
            ("oauth2", _) if flow.exists() && !self.names.has("client_id") => {
                api.inner.push(self.add_client_credentials(flow));
            }
            ("oauth2" | "openIdConnect", _) | ("http", "bearer") if !self.names.has("token") => {
                self.add("token", "A bearer token.", true);
                self.add_header("Authorization", "\"Bearer ${provider.token}\"".into());
            }
            ("apiKey", _) => self.add_key(scheme),
            _ => {}
        }
    }

    fn add_client_credentials(&mut self, flow: Node) -> Section {
        let url = Some(flow.get("tokenUrl").text()).filter(|url| url.starts_with("http"));
        self.add("client_id", "The ID of an OAuth 2 client.", false);
        self.add("client_secret", "That client's secret.", true);
        self.add("token_url", "Where the client gets its token.", false)
            .set_some("default", url.map(quote));
        let mut oauth2 = Section::new("oauth2");
        for key in ["token_url", "client_id", "client_secret"] {
            oauth2.set(key, format!("provider.{key}"));
        }
        if flow.get("scopes").members().next().is_some() {
            oauth2.check("no scopes are asked for; add scopes if the API needs them");
        }
        oauth2
    }

    fn add_key(&mut self, scheme: Node) {
        let (field, place) = (scheme.get("name").text(), scheme.get("in").text());
        let name = snake_case(field);
        let name = name.trim_start_matches("x_").trim_start_matches(&format!("{}_", self.provider));
        // The first are the engines' own, and the others belong to other schemes.
        let reserved = "alias version source count for_each depends_on provider lifecycle locals \
            url token username password client_id client_secret token_url";
        let is_free =
            name.starts_with(char::is_alphabetic) && !reserved.split(' ').any(|r| r == name);
        let name = if is_free { name.into() } else { format!("api_{name}") };
        if self.names.has(&name) {
            return;
        }
        let whole = if place == "query" { "query parameter" } else { place };
        let description = format!("The {whole} `{field}`. {}", scheme.get("description").text());
        self.add(&name, &description, true);
        match place {
            "query" => self.query.entry(field.into()).or_default().push(format!("provider.{name}")),
            "cookie" => self
                .add_header("Cookie", format!("\"{}=${{provider.{name}}}\"", in_template(field))),
            _ => self.add_header(field, format!("provider.{name}")),
        }
    }
}
