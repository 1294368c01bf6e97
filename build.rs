fn main() {
    // These folders are compiled in, and Cargo would not notice a new file in them.
    println!("cargo::rerun-if-changed=formulas");
    println!("cargo::rerun-if-changed=console/assets");
}
