//! `Provider::integers_as_strings`.

use terrashim::{
    Computed, Context, CreateRequest, DeleteRequest, Model, Provider, ReadRequest, Resource,
    Result, Tester,
};

const ID: i64 = 1234567890123456791;

#[derive(Model)]
struct Counter {
    #[tf(replace, min = 2)]
    start: u64,
    id: Computed<i64>,
}

struct Counters;

impl Resource for Counters {
    type Model = Counter;

    async fn create(&self, _: &Context, req: CreateRequest<Counter>) -> Result<Counter> {
        assert_eq!(req.planned.start, u64::MAX);
        Ok(Counter { id: ID.into(), ..req.planned })
    }
    async fn read(&self, _: &Context, req: ReadRequest<Counter>) -> Result<Option<Counter>> {
        Ok(Some(Counter { start: req.prior.start()?, id: req.prior.id()?.into() }))
    }
    async fn delete(&self, _: &Context, req: DeleteRequest<Counter>) -> Result<()> {
        assert_eq!(req.prior.id()?, ID);
        Ok(())
    }
}

#[test]
fn users_have_strings_and_the_handler_integers() -> Result<()> {
    let provider = Provider::new("example.com/acme/t", "0.1.0").integers_as_strings();
    let tester = Tester::new(provider.resource("t_counter", Counters))?;
    let mut counter = tester.resource::<Counter>("t_counter");
    for (start, remedy) in [("1", "of at least 2"), ("02", "canonical digits")] {
        let refusal = counter.apply(&format!(r#"{{"start": "{start}"}}"#)).err().unwrap();
        assert!(refusal.to_string().contains(remedy), "{refusal}");
    }
    let stored = counter.apply(r#"{"start": "18446744073709551615"}"#)?;
    assert_eq!(stored.id, ID.into());
    counter.destroy()
}
