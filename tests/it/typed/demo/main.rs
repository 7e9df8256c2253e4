//! A provider that uses every part of the typed API, over a service made of files.

mod others;
mod queue;
mod service;
mod shapes;

fn main() -> std::process::ExitCode {
    terrashim::Provider::new("example.com/acme/demo", "0.1.0")
        .client::<service::Service>()
        .provider_meta::<service::Meta>()
        .resource("demo_queue", queue::Queues)
        .list("demo_queue", queue::Queues)
        .resource("demo_shapes", shapes::Echo)
        .resource("demo_row", others::Rows(&["city", "name"]))
        .data_source("demo_region", others::Regions)
        .ephemeral("demo_lease", others::Leases)
        .action("demo_drain", others::Drains)
        .function("join", others::Join)
        .serve()
}
