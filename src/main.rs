//! The `stepwell` binary.

fn main() {
    stepwell::cli::main();
}
