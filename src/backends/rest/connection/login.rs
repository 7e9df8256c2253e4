//! Trades credentials for a token or a cookie, which one provider configuration keeps.

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use tokio::{sync::Mutex, time::Instant};
use url::Url;

use super::{
    URL_REMEDY, below,
    oauth2::{self, OAuth2},
    parse_url,
    round_trip::names_a_credential,
};
use crate::{
    backends::rest::{
        bindings::{Bindings, Result, unusable},
        caller::set_body,
        declared::Target,
        encoding,
        judge::error_message,
        object::members,
        response::{Label, Response},
        transport::{Outgoing, Transport, Verdict},
    },
    expression::{Expression, Location, Scope, to_text},
    handler::{CallContext, Cause, HandlerError},
    value::{Text, Value},
};

/// A token is renewed when a tenth of its life is left, or this much if that is less.
const LONGEST_MARGIN: Duration = Duration::from_secs(60);
/// A shorter part of a header, such as `Bearer`, is no secret by itself.
const SHORTEST_TOKEN: usize = 8;

/// How an API is logged in to.
#[derive(Clone, Debug)]
pub enum Login {
    /// By a request that the manifest declares.
    Request(Box<LoginRequest>),
    /// By the standard one.
    OAuth2(Box<OAuth2>),
}

/// The `login` block. Its lists hold objects to merge, with the one that wins last.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each field is named for its key")]
pub struct LoginRequest {
    pub location: Location,
    pub when: Option<Expression>,
    pub method: Method,
    pub target: Target,
    pub request_headers: Vec<Expression>,
    pub request_query: Vec<Expression>,
    pub body: Option<Expression>,
    pub error: Option<Expression>,
    pub headers: Option<Expression>,
    pub query: Option<Expression>,
    pub expires_in: Option<Expression>,
}

/// What a login adds to every request.
#[derive(Default)]
pub struct Grant {
    pub headers: HeaderMap,
    pub query: Vec<(Text, Value)>,
    pub secrets: Vec<Text>,
    /// How long it lasts, if that is known.
    pub seconds: Value,
}

/// One configuration's login.
pub struct Session {
    login: Login,
    /// The variable `provider`.
    scope: Scope,
    transport: Transport,
    request: Outgoing,
    /// What the request makes of sensitive settings.
    secrets: Vec<Text>,
    state: Mutex<State>,
}

enum State {
    LoggedOut,
    LoggedIn {
        grant: Arc<Grant>,
        renew_at: Option<Instant>,
    },
    /// Asking again with the same credentials could only lock the account.
    Refused(HandlerError),
}

impl Session {
    /// Nothing, if the login is turned off. No request is made yet.
    pub fn new(
        login: &Login,
        scope: &Scope,
        base: &Url,
        transport_to: impl FnOnce(&Url) -> Result<Transport>,
    ) -> Result<Option<Session>> {
        let context = CallContext::default();
        let bindings = Bindings { context: &context, scope: scope.clone() };
        let request = match login {
            Login::Request(keys) => keys.request(&bindings, base)?,
            Login::OAuth2(keys) => keys.request(&bindings)?,
        };
        let Some(request) = request else { return Ok(None) };
        Ok(Some(Session {
            login: login.clone(),
            scope: scope.clone(),
            transport: transport_to(&request.url)?,
            request: Outgoing { is_login: true, ..request },
            secrets: context.secrets(),
            state: Mutex::new(State::LoggedOut),
        }))
    }

    /// Adds the token to `outgoing`. It is a new one if the API has `refused` the one that is kept.
    pub async fn authorize(
        &self,
        context: &CallContext,
        outgoing: &mut Outgoing,
        refused: Option<&Arc<Grant>>,
    ) -> Result<Arc<Grant>> {
        let hide = |secrets: &[Text]| {
            context.hide(&Value::list(secrets.iter().cloned().map(Value::String)))
        };
        hide(&self.secrets);
        let grant = self.grant(context, refused).await;
        let grant = grant.map_err(|error| HandlerError { cause: Cause::NotSent, ..error })?;
        hide(&grant.secrets);
        outgoing.headers.extend(grant.headers.clone());
        encoding::set_query(&mut outgoing.url, &grant.query);
        Ok(grant)
    }

    async fn grant(
        &self,
        context: &CallContext,
        refused: Option<&Arc<Grant>>,
    ) -> Result<Arc<Grant>> {
        let stopped = || self.request.label.error(Cause::NotSent, "was stopped", &[]);
        let state = context.cancelled.run_until_cancelled(self.state.lock()).await;
        let mut state = state.ok_or_else(stopped)?;
        match &*state {
            State::Refused(refusal) => return Err(refusal.clone()),
            State::LoggedIn { grant, renew_at }
                if renew_at.is_none_or(|at| Instant::now() < at)
                    && !refused.is_some_and(|refused| Arc::ptr_eq(refused, grant)) =>
            {
                return Ok(grant.clone());
            }
            _ => *state = State::LoggedOut,
        }
        let judge = |response: &Response| match response.status {
            StatusCode::TOO_MANY_REQUESTS => Verdict::Busy,
            status if status.is_server_error() => Verdict::Broken,
            _ => Verdict::Final,
        };
        let asked_at = Instant::now();
        let response = self.transport.deliver(context, &self.request, judge).await?;
        let grant = Arc::new(self.read(context, &response).inspect_err(|refusal| {
            if judge(&response) == Verdict::Final && response.lost.is_none() {
                *state = State::Refused(refusal.clone());
            }
        })?);
        let life = to_text(&grant.seconds)
            .and_then(|text| Duration::try_from_secs_f64(text.parse().ok()?).ok());
        let renew_at =
            life.and_then(|life| asked_at.checked_add(life - LONGEST_MARGIN.min(life / 10)));
        *state = State::LoggedIn { grant: grant.clone(), renew_at };
        Ok(grant)
    }

    fn read(&self, context: &CallContext, response: &Response) -> Result<Grant> {
        let refusal = |but: &str, remedy| {
            let names = members(&response.body).map(|(name, _)| name);
            let names: Vec<Text> = names.filter(|name| names_a_credential(name)).collect();
            response.error(Cause::NotSent, but, &[&response.excerpt(context, &names), remedy])
        };
        // A login form leads on to a page, and sets its cookie on the way.
        let leads_on =
            matches!(response.status.as_u16(), 302 | 303) && !cookies(response).is_empty();
        let granted = match &self.login {
            _ if response.status.is_redirection() && !leads_on => {
                return Err(refusal("", "It is never redirected. Use the final address."));
            }
            _ if !response.status.is_success() && !leads_on => {
                return Err(refusal("", "Check the credentials."));
            }
            Login::OAuth2(_) => oauth2::grant(response),
            Login::Request(keys) => {
                let bindings = Bindings { context, scope: self.scope.clone() };
                let bindings = bindings.with("response", response.variable());
                if let Some(message) = error_message(&bindings, keys.error.as_ref())? {
                    return Err(refusal(&format!(": {message}"), "Check the credentials."));
                }
                keys.grant(&bindings, response)?
            }
        };
        granted.map_err(|lacks| {
            refusal(
                &format!(", but with no {lacks}"),
                "Check where it is sent, and what is read of it.",
            )
        })
    }
}

impl LoginRequest {
    fn request(&self, bindings: &Bindings, base: &Url) -> Result<Option<Outgoing>> {
        if !bindings.holds(self.when.as_ref(), true)? {
            return Ok(None);
        }
        let (mut url, path) = match &self.target {
            Target::Path(path) => {
                let path = path.render(|part| bindings.value(part))?;
                (below(base, &path), path)
            }
            Target::Url(key) => {
                let url = parse_url(bindings.text("url", Some(key))?);
                let url =
                    url.ok_or_else(|| unusable(key, "the login's url is not a URL", URL_REMEDY))?;
                (url.clone(), url.path().into())
            }
        };
        for layer in &self.request_query {
            encoding::set_query(&mut url, &encoding::entries(bindings, "query", layer)?);
        }
        let line = format!("the login {} {path}", self.method);
        let label = Label { line, location: self.location.clone() };
        let mut outgoing = Outgoing::new(label, self.method.clone(), url);
        outgoing.headers = encoding::headers(bindings, &self.request_headers)?;
        if let Some(body) = &self.body {
            set_body(&mut outgoing, &bindings.value(body)?)?;
        }
        Ok(Some(outgoing))
    }

    /// What `response` grants, or else what it lacks.
    fn grant(
        &self,
        bindings: &Bindings,
        response: &Response,
    ) -> Result<std::result::Result<Grant, String>> {
        let entries = |key, given: &Option<Expression>| {
            given.as_ref().map_or(Ok(Vec::new()), |given| encoding::entries(bindings, key, given))
        };
        let (named, query) = (entries("headers", &self.headers)?, entries("query", &self.query)?);
        let is_cookie = |name: &str| name.eq_ignore_ascii_case("cookie");
        let is_missing = |(name, value): &&(Text, Value)| {
            (value.is_null() || value.as_str() == Some("")) && !is_cookie(name)
        };
        if let Some((name, _)) = named.iter().chain(&query).find(is_missing) {
            return Ok(Err(format!("value for {name}")));
        }

        let mut headers = HeaderMap::new();
        let cookies = cookies(response);
        if !cookies.is_empty() && !named.iter().any(|(name, _)| is_cookie(name)) {
            headers
                .extend(cookies.join("; ").parse::<HeaderValue>().map(|all| (header::COOKIE, all)));
        }
        let computed = encoding::headers(bindings, self.headers.as_slice())?;
        for name in named.iter().filter_map(|(name, _)| name.parse::<HeaderName>().ok()) {
            computed
                .get_all(&name)
                .iter()
                .for_each(|value| _ = headers.append(&name, value.clone()));
        }
        if headers.is_empty() && query.is_empty() {
            return Ok(Err("cookie, and the block has no headers or query".into()));
        }

        let sent: Vec<Text> =
            named.iter().chain(&query).filter_map(|entry| to_text(&entry.1)).collect();
        let mut secrets: Vec<Text> =
            cookies.iter().filter_map(|pair| Some(pair.split_once('=')?.1.into())).collect();
        secrets.retain(|value| value.len() >= SHORTEST_TOKEN);
        add_tokens(&response.variable(), &sent, &mut secrets);
        secrets.extend(sent);
        let seconds = self.expires_in.as_ref().map(|key| bindings.value(key)).transpose()?;
        Ok(Ok(Grant { headers, query, secrets, seconds: seconds.unwrap_or_default() }))
    }
}

/// Each `name=value` that `response` sets.
fn cookies(response: &Response) -> Vec<&str> {
    let lines = response.headers.get_all(header::SET_COOKIE).iter().flat_map(HeaderValue::to_str);
    let pairs = lines.filter_map(|line| line.split(';').next()).map(str::trim);
    pairs.filter(|pair| pair.split_once('=').is_some_and(|(_, value)| !value.is_empty())).collect()
}

/// Adds the strings of `answer` that are a part of what is `sent`, as a token is of `Bearer TOKEN`.
fn add_tokens(answer: &Value, sent: &[Text], secrets: &mut Vec<Text>) {
    let is_token = |text: &&str| {
        text.len() >= SHORTEST_TOKEN && sent.iter().any(|whole| whole.contains(*text))
    };
    secrets.extend(answer.as_str().map(str::trim).filter(is_token).map(Text::from));
    answer.children().iter().for_each(|inner| add_tokens(inner, sent, secrets));
}
