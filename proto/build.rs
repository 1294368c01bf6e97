use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=upthread");
    let mut files = fs::read_dir("upthread/v1")?
        .map(|entry| entry.map(|entry| entry.path()))
        .collect::<Result<Vec<_>, _>>()?;
    files.sort();
    let descriptors = protox::compile(files, ["."])?;

    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;

    let mut config = tonic_prost_build::Config::new();
    // Ordered maps give a message the same bytes every time.
    config.enable_type_names().btree_map(["."]);
    tonic_prost_build::configure().compile_fds_with_config(descriptors.clone(), config)?;

    // The servers again, with two messages that are encoded and decoded by hand.
    fs::create_dir_all(out.join("served"))?;
    tonic_prost_build::configure()
        .out_dir(out.join("served"))
        .build_client(false)
        .extern_path(".upthread.v1", "crate::v1")
        .extern_path(".upthread.v1.ListCommentsResponse", "crate::Page")
        .extern_path(".upthread.v1.PublishRequest", "crate::Publication")
        .compile_fds(descriptors)?;
    Ok(())
}
