fn main() {
    // The folder is compiled in, and Cargo would not notice a new file in it.
    println!("cargo::rerun-if-changed=formulas");
}
