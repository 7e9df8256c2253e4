//! Generates the wire types from `proto/`, with no need for `protoc`.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let served = protox::compile(["tfplugin6.proto", "health.proto"], ["proto"])?;
    prost_build::Config::new().bytes(["."]).btree_map(["."]).compile_fds(served)?;

    // The harness reads both protocols by reflection, so that it has one code path for them.
    let mut described = protox::compile(["tfplugin5.proto", "tfplugin6.proto"], ["proto"])?;
    for file in &mut described.file {
        file.source_code_info = None;
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptors.bin"), described.encode_to_vec())?;
    Ok(())
}
