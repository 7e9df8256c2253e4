//! One object's lifecycle under a tester.

use std::{fmt, marker::PhantomData};

use super::{Tester, tester::as_model};
use crate::{
    backends::rust::{Error, Model, Partial, Result},
    lifecycle,
    pipeline::{ImportBy, Outcome, Request, Target},
    schema::Kind,
    value::{Value, json},
};

/// What a plan would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// Nothing.
    None,
    /// Make the object.
    Create,
    /// Change it in place.
    Update,
    /// Delete it, and make it again.
    Replace,
}

/// One object of a resource type, and its state, under a [`Tester`].
///
/// ```
/// # use terrashim::*;
/// # #[derive(Model)]
/// # struct Queue {
/// #     #[tf(replace)]
/// #     name: String,
/// #     #[tf(default = 30)]
/// #     timeout: u16,
/// # }
/// # struct Queues;
/// # impl Resource for Queues {
/// #     type Model = Queue;
/// #     async fn create(&self, _: &Context, req: CreateRequest<Queue>) -> Result<Queue> {
/// #         Ok(req.planned)
/// #     }
/// #     async fn read(&self, _: &Context, req: ReadRequest<Queue>) -> Result<Option<Queue>> {
/// #         req.prior.to_model().map(Some)
/// #     }
/// #     async fn delete(&self, _: &Context, _: DeleteRequest<Queue>) -> Result<()> {
/// #         Ok(())
/// #     }
/// # }
/// let tester = Tester::new(Provider::new("example.com/acme/mq", "0.1.0").resource("mq_queue", Queues))?;
/// let mut queue = tester.resource::<Queue>("mq_queue");
///
/// assert_eq!(queue.apply(r#"{"name": "a"}"#)?.timeout, 30);
/// assert_eq!(queue.plan(r#"{"name": "a", "timeout": 30}"#)?, Change::None);
/// assert_eq!(queue.plan(r#"{"name": "b"}"#)?, Change::Replace);
/// assert!(queue.plan(r#"{"name": "a", "timeout": 70000}"#).is_err());
/// queue.destroy()?;
/// # Ok::<(), Error>(())
/// ```
pub struct TestResource<'a, M> {
    tester: &'a Tester,
    name: String,
    /// The state as `prior`, and its private data.
    stored: Request,
    is_tainted: bool,
    model: PhantomData<M>,
}

impl Tester {
    /// One object of the resource type `name`, which doesn't exist yet.
    pub fn resource<M: Model>(&self, name: &str) -> TestResource<'_, M> {
        let (name, stored) = (name.into(), Request::default());
        TestResource { tester: self, name, stored, is_tainted: false, model: PhantomData }
    }
}

impl<'a, M: Model> TestResource<'a, M> {
    /// Validates `config`, refreshes the state, and plans.
    pub fn plan(&mut self, config: &str) -> Result<Change> {
        let config = self.tester.validated(self.target()?, config)?;
        Ok(self.refresh_and_plan(&config)?.0)
    }

    /// Plans and applies `config`, and returns the new state.
    ///
    /// It then plans again, and fails if that plan isn't empty. After a create that failed halfway,
    /// the next apply replaces the object, as an engine would.
    pub fn apply(&mut self, config: &str) -> Result<M> {
        let target = self.target()?;
        let config = self.tester.validated(target, config)?;
        let (change, mut request) = self.refresh_and_plan(&config)?;
        if change == Change::Replace {
            self.destroy()?;
            request = self.refresh_and_plan(&config)?.1;
        }
        if change != Change::None {
            let applied = self.store(self.tester.session.apply(target, &request));
            self.is_tainted = applied.is_err() && change != Change::Update;
            applied?;
        }
        let (change, Request { prior, planned, .. }) = self.refresh_and_plan(&config)?;
        let difference = match change {
            Change::None => return as_model(target, &prior),
            Change::Create => "says that the object is gone".into(),
            _ => format!(
                "differs in {}",
                lifecycle::changed(target.block(), &prior, &planned).join(", ")
            ),
        };
        let mut sentences = vec![format!("The read {difference}.")];
        if change != Change::Create {
            sentences.extend(target.advice(&planned, &prior));
        }
        Err(Error::new("The plan after the apply is not empty").detail(sentences.join("\n")))
    }

    /// Reads the object again, and returns its state, or none if it is gone.
    pub fn refresh(&mut self) -> Result<Option<Partial<M>>> {
        self.store(self.tester.session.read(self.target()?, &self.stored.clone()))?;
        self.state()
    }

    /// Imports the object that has `id`, and reads it.
    pub fn import(&mut self, id: &str) -> Result<Partial<M>> {
        self.store(self.tester.session.import(self.target()?, &ImportBy::Id(id.into())))?;
        self.is_tainted = false;
        self.refresh()?.ok_or_else(|| Error::new("Cannot import non-existent remote object"))
    }

    /// Starts from the JSON of a state that was stored at `version`, upgraded as needed.
    pub fn load(&mut self, version: u64, state: &str) -> Result<Partial<M>> {
        let (target, state) = (self.target()?, json::parse(state.as_bytes())?);
        self.store(self.tester.session.upgrade(target, version, state))?;
        self.is_tainted = false;
        as_model(target, &self.stored.prior)
    }

    /// Deletes the object, if there is one.
    pub fn destroy(&mut self) -> Result<()> {
        self.store(self.tester.session.apply(self.target()?, &self.stored.clone()))
    }

    /// The state, if there is one. After a failure it has what the handler checkpointed.
    pub fn state(&self) -> Result<Option<Partial<M>>> {
        let state = Some(&self.stored.prior).filter(|state| !state.is_null());
        state.map(|state| as_model(self.target()?, state)).transpose()
    }

    fn target(&self) -> Result<Target<'a>> {
        self.tester.target(Kind::Resource, &self.name)
    }

    /// Runs a call, and keeps its state even if it failed.
    fn store(&mut self, call: impl Future<Output = Outcome>) -> Result<()> {
        let Outcome { state, private, diagnostics, .. } = self.tester.runtime.block_on(call);
        self.stored = Request { prior: state, private, ..Request::default() };
        self.tester.check(diagnostics)
    }

    /// The change, and the request that applies it.
    fn refresh_and_plan(&mut self, config: &Value) -> Result<(Change, Request)> {
        self.refresh()?;
        let request = Request { config: config.clone(), ..self.stored.clone() };
        let plan = self.tester.runtime.block_on(self.tester.session.plan(self.target()?, &request));
        self.tester.check(plan.diagnostics)?;
        let change = match &request.prior {
            Value::Null => Change::Create,
            _ if self.is_tainted || !plan.replace.is_empty() => Change::Replace,
            prior if *prior == plan.state => Change::None,
            _ => Change::Update,
        };
        Ok((change, Request { planned: plan.state, private: plan.private, ..request }))
    }
}

impl<M> fmt::Debug for TestResource<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("TestResource").field("name", &self.name).finish_non_exhaustive()
    }
}
