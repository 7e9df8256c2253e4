//! Every test that runs terrashim from outside. They are one program, so that waits overlap work.

mod connections;
mod engine;
mod front;
mod habits;
mod harness;
mod learn;
mod openapi;
mod project;
mod pulumi;
mod released;
mod rest;
mod servers;
mod sidecar;
mod support;
mod typed;
