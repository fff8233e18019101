//! The library API, on both backends.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::StreamExt;
use serde_json::{Value, json};
use stepwell::{
    Allow, Backend, BroughtSecret, CancellationToken, Event, Kind, Language, OutputError, Policy,
    Runner, RunnerBuilder, Scope, Step, Stream,
};

use crate::support::Project;

fn builder(project: &Project) -> RunnerBuilder {
    let policy = "{ backends: [sandbox, node], allow: { read: [data] }, secrets: { KEY: {} } }";
    stepwell::builder(project.root(), Policy::from_yaml(policy).unwrap())
        .secret("KEY", "hunter2hunter2")
}

async fn output(runner: &Runner, step: Step) -> Value {
    step.run(runner).await.unwrap().into_output().unwrap()
}

#[tokio::test]
async fn input_and_output_are_typed() {
    let project =
        Project::with(&[("sum.ts", "const [a, b]: number[] = input; output.sum = a + b;")]);
    let runner = builder(&project).build().unwrap();
    for backend in Backend::ALL {
        let outcome =
            Step::file("sum.ts").backend(backend).input((2, 3)).run(&runner).await.unwrap();
        assert!(matches!(
            outcome.clone().into_output::<BTreeMap<String, String>>(),
            Err(OutputError::WrongShape(_))
        ));
        assert_eq!(outcome.into_output::<BTreeMap<String, u8>>().unwrap()["sum"], 5);

        let failed =
            Step::code("throw new Error('boom')").backend(backend).run(&runner).await.unwrap();
        assert_eq!(failed.into_output::<Value>().unwrap_err().to_string(), "Error: boom");
    }
}

#[tokio::test]
async fn what_the_policy_refuses_is_an_error_and_what_it_admits_is_granted() {
    let project = Project::with(&[("data/a.txt", "fine")]);
    let runner = builder(&project).build().unwrap();
    let read = Step::code(
        "import fs from 'node:fs'; output.text = fs.readFileSync('data/a.txt', 'utf8');",
    );
    assert_eq!(
        output(&runner, read.clone().allow(Allow::default().read("data"))).await["text"],
        "fine"
    );
    let denied = read.clone().run(&runner).await.unwrap().failure.unwrap();
    assert_eq!(denied.detail.allow.unwrap(), r#"allow: { read: ["data/a.txt"] }"#);

    for (step, field) in [
        (read.clone().allow(Allow::default().read(".")), "allow.read[0]"),
        (read.clone().secret_env("K", "OTHER"), "env.K"),
        (read.clone().env("A=B", ""), "env.A=B"),
        (read.clone().timeout(Duration::MAX), "timeout"),
        (read.input(BTreeMap::from([((), 1)])), "input"),
    ] {
        assert_eq!(step.run(&runner).await.unwrap_err().detail.field.unwrap(), field);
    }
}

#[tokio::test]
async fn host_functions_behave_alike_on_both_backends() {
    let project = Project::new();
    let runner = builder(&project)
        .host_function("double", async |n: i32| if n < 0 { Err("negative") } else { Ok(n * 2) })
        .host_function("same", async |value: Value| Ok::<_, String>(value))
        .host_function("huge", async |()| Ok::<_, String>("x".repeat(2 << 20)))
        .build()
        .unwrap();
    let code = "const tried = (call) => call.catch((error) => error.message);
        output.names = Object.keys(host);
        output.many = (await Promise.all(Array.from({ length: 600 }, (_, n) => host.double(n)))).at(-1);
        output.same = [await host.same({ a: ['é', null, 1.5] }), await host.same()];
        output.errors = await Promise.all([host.double(-1), host.double('x'), host.huge()].map(tried));";
    let expected = json!({
        "names": ["double", "huge", "same"],
        "many": 1198,
        "same": [{ "a": ["é", null, 1.5] }, null],
        "errors": [
            "negative",
            "host.double cannot take this argument: invalid type: string \"x\", expected i32",
            "the result of host.huge is over 1 MiB as JSON",
        ],
    });
    for backend in Backend::ALL {
        assert_eq!(output(&runner, Step::code(code).backend(backend)).await, expected, "{backend}");
    }
}

#[tokio::test]
async fn a_host_function_is_inside_the_deadline_and_is_dropped_with_its_step() {
    let project = Project::new();
    for backend in Backend::ALL {
        let (cancel, dropped) = (CancellationToken::new(), CancellationToken::new());
        let tokens = (cancel.clone(), dropped.clone());
        let hang = move |()| {
            let (cancel, guard) = (tokens.0.clone(), tokens.1.clone().drop_guard());
            async move {
                let _guard = guard;
                cancel.cancel();
                std::future::pending::<Result<(), String>>().await
            }
        };
        let runner = builder(&project).host_function("hang", hang).build().unwrap();
        let step = Step::code("await host.hang();").backend(backend);
        let kind = async |step: Step| step.run(&runner).await.unwrap().failure.unwrap().kind;
        assert_eq!(kind(step.clone().cancel_on(cancel)).await, Some(Kind::Cancelled));
        tokio::time::timeout(Duration::from_secs(120), dropped.cancelled()).await.unwrap();
        assert_eq!(kind(step.timeout(Duration::from_millis(100))).await, Some(Kind::Timeout));
    }
}

#[tokio::test]
async fn a_stream_gives_the_masked_log_while_the_script_runs() {
    let project = Project::new();
    let runner = builder(&project).build().unwrap();
    for backend in Backend::ALL {
        let cancel = CancellationToken::new();
        let step = Step::code("console.error(process.env.K); for (;;);")
            .backend(backend)
            .secret_env("K", "KEY");
        let mut events = step.clone().cancel_on(cancel.clone()).stream(&runner).unwrap();
        let first = events.next().await.unwrap();
        assert!(
            matches!(&first, Event::Log { stream: Stream::Stderr, text } if text == "{{secret:KEY}}\n"),
            "{first:?}"
        );
        cancel.cancel();
        let rest: Vec<_> = events.collect().await;
        assert!(
            matches!(&rest[..], [Event::Ended(outcome)] if outcome.log == "{{secret:KEY}}\n" && !outcome.passed())
        );

        let mut abandoned = step.stream(&runner).unwrap();
        abandoned.next().await;
        assert_eq!(runner.load(backend).running, 1);
        drop(abandoned);
        assert_eq!(runner.load(backend).running, 0);
    }
}

#[tokio::test]
async fn a_scope_adds_to_one_request_and_to_no_other() {
    let project = Project::new();
    let runner =
        builder(&project).host_function("shared", async |()| Ok::<_, String>(1)).build().unwrap();
    let scope = Scope::new()
        .tenant("acme")
        .secret("OWN", BroughtSecret::new("acme-made-up"))
        .host_function("own", async |id: u128| Ok::<_, String>(id + 1))
        .files([("rule.mjs", "export default 5;")])
        .collect("*.txt");
    let code = "import fs from 'node:fs';
        import rule from './rule.mjs';
        fs.writeFileSync('out.txt', process.env.T);
        const sum: number = rule + await host.shared();
        return { sum, id: await host.own(89441000300012345671n) };";
    for backend in Backend::ALL {
        let step =
            Step::code(code).language(Language::TypeScript).backend(backend).secret_env("T", "OWN");
        let outcome = step.clone().run(&runner.scoped(scope.clone()).unwrap()).await.unwrap();
        assert_eq!(outcome.files["out.txt"].0, b"{{secret:OWN}}", "{outcome:?}");
        assert_eq!(
            outcome.into_output::<BTreeMap<String, u128>>().unwrap()["id"],
            89441000300012345672
        );

        assert_eq!(step.run(&runner).await.unwrap_err().error_code, "policy_denied");
        let names = Step::code("output.names = Object.keys(host)").backend(backend);
        assert_eq!(output(&runner, names).await["names"], json!(["shared"]));
    }
}
