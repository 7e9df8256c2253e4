//! Generates the wire types and tonic's services from `proto/`, with no need for `protoc`.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let services = tonic_prost_build::configure()
        .build_transport(false)
        .use_arc_self(true)
        .codec_path("crate::protocol::codec::Codec")
        .bytes(".")
        .btree_map(".");
    // The probe is the one client that knows its call beforehand.
    services.clone().compile_fds(protox::compile(["health.proto"], ["proto"])?)?;

    // The schema is encoded once, so its call answers with a type that holds those bytes.
    let mut served = protox::compile(["tfplugin6.proto", "plugin.proto"], ["proto"])?;
    let methods =
        served.file.iter_mut().flat_map(|file| &mut file.service).flat_map(|s| &mut s.method);
    for method in methods.filter(|method| method.name() == "GetProviderSchema") {
        method.output_type = Some(".terrashim.EncodedSchema".into());
    }
    services
        .build_client(false)
        .extern_path(".terrashim.EncodedSchema", "crate::protocol::encoded::EncodedSchema")
        .compile_fds(served)?;

    // The harness reads both protocols by reflection, so that it has one code path for them.
    let mut described = protox::compile(["tfplugin5.proto", "tfplugin6.proto"], ["proto"])?;
    for file in &mut described.file {
        file.source_code_info = None;
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptors.bin"), described.encode_to_vec())?;
    Ok(())
}
