//! Runs customers' pricing rules in the sandbox:
//! `cargo run --release --no-default-features --example embed`.

use std::time::Duration;

use futures::StreamExt;
use serde::{Deserialize, Serialize};
use stepwell::{Event, Policy, Step};

#[derive(Serialize)]
struct Order {
    sku: &'static str,
    quantity: u32,
}

#[derive(Deserialize)]
struct Quote {
    total: f64,
}

const RULES: [(&str, &str); 3] = [
    (
        "discount",
        "const price = await host.price(input.sku);
         console.log('list price', price);
         output.total = price * input.quantity * (input.quantity >= 10 ? 0.9 : 1);",
    ),
    ("endless", "for (;;);"),
    ("nosy", "import fs from 'node:fs'; output.total = fs.readFileSync('Cargo.toml').length;"),
];

async fn price(sku: String) -> Result<f64, String> {
    if sku == "tea" { Ok(4.5) } else { Err(format!("no price for {sku}")) }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runner = stepwell::builder(".", Policy::strict()).host_function("price", price).build()?;
    for (name, rule) in RULES {
        let order = Order { sku: "tea", quantity: 20 };
        let step = Step::code(rule).input(order).timeout(Duration::from_secs(1)).memory_mib(32);
        let mut events = step.stream(&runner)?;
        while let Some(event) = events.next().await {
            match event {
                Event::Log { text, .. } => println!("{name}: logged {text:?}"),
                Event::Ended(outcome) => match outcome.into_output::<Quote>() {
                    Ok(quote) => println!("{name}: total {}", quote.total),
                    Err(error) => println!("{name}: {error}"),
                },
                _ => {}
            }
        }
    }
    Ok(())
}
