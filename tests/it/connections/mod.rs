//! What lies between a request of the manifest and the API: expressions, encodings, logins and TLS.

mod certificates;
mod encodings;
mod expressions;
mod login;
