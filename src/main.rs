//! The `stepwell` binary.

fn main() {
    stepwell::main();
}
