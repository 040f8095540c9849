use prost::Message;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let descriptors = protox::compile(["sdk.proto"], ["proto"])?;
    // Agones's JSON: fields spelled as in the .proto, zero values written, unknown input ignored.
    pbjson_build::Builder::new()
        .register_descriptors(&descriptors.encode_to_vec())?
        .preserve_proto_field_names()
        .emit_fields()
        .ignore_unknown_fields()
        .build(&[".agones"])?;
    Ok(tonic_prost_build::compile_fds(descriptors)?)
}
