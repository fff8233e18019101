//! What passes between a script and its embedder, on both backends.

use serde_json::json;
use stepwell::{Backend, Policy, RunnerBuilder, Step};

use crate::support::Project;

fn builder(project: &Project, scripts: &str) -> RunnerBuilder {
    let policy = format!("{{ backends: [sandbox, node], scripts: {{ {scripts} }} }}");
    stepwell::builder(project.root(), Policy::from_yaml(&policy).unwrap())
}

#[tokio::test]
async fn a_host_function_takes_and_gives_long_integers() {
    let project = Project::new();
    let runner =
        builder(&project, "").host_function("next", async |(id,): (u64,)| Ok::<_, String>(id + 1));
    let runner = runner.build().unwrap();
    let code = "const id = await host.next([input]); return { id, type: typeof id, small: await host.next([1n]) };";
    for backend in Backend::ALL {
        let outcome =
            Step::code(code).backend(backend).input(u64::MAX - 2).run(&runner).await.unwrap();
        let expected = json!({ "id": u64::MAX - 1, "type": "bigint", "small": 2 });
        assert_eq!(outcome.into_output::<serde_json::Value>().unwrap(), expected, "{backend}");
    }
}

#[tokio::test]
async fn a_script_that_fails_leaves_what_it_had_filled() {
    let project = Project::new();
    let runner = builder(&project, "").build().unwrap();
    for backend in Backend::ALL {
        let left_by = async |code: String| {
            let outcome = Step::code(code).backend(backend).run(&runner).await.unwrap();
            assert!(!outcome.passed() && outcome.output.is_none());
            outcome.partial_output.map(|output| json!(output.real()))
        };
        for ending in [
            "throw new Error('late')",
            "Promise.reject(new Error('late'))",
            "process.exit(1)",
            "await new Promise(() => {})",
            "export default () => new Map()",
            "output.unusable = NaN",
            "output.cycle = output; throw 1",
            "Object.defineProperty(output, 'a', { enumerable: true, get() { throw 1 } }); throw 1",
        ] {
            let left = left_by(format!("output.order = {{ id: 7 }}; {ending}")).await;
            assert_eq!(left, Some(json!({ "order": { "id": 7 } })), "{backend}: {ending}");
        }
        assert_eq!(left_by("throw 1".to_owned()).await, None);
    }
}

#[tokio::test]
async fn the_policy_sets_the_size_of_an_output() {
    const MOST: usize = 20 << 20;
    let project = Project::new();
    let runner = builder(&project, &format!("maxOutputBytes: {MOST}")).build().unwrap();
    for backend in Backend::ALL {
        let filled = async |length: usize| {
            let step =
                Step::code("output.s = 'x'.repeat(input)").input(length - r#"{"s":""}"#.len());
            step.backend(backend)
                .run(&runner)
                .await
                .unwrap()
                .failure
                .map(|failure| failure.error_code.to_string())
        };
        assert_eq!(filled(MOST).await, None, "{backend}");
        assert_eq!(filled(MOST + 1).await.as_deref(), Some("output_too_large"), "{backend}");
    }
}
