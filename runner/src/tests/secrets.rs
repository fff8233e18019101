//! Where secrets come from, and which of them a run masks.

use proptest::prelude::*;

use super::scripted::*;
use crate::secrets::discover;
use crate::*;

fn found(files: &[(&str, &str)], variables: &[(&str, &str)]) -> Result<Vec<String>, Rejection> {
    let project = Project::with(files);
    let variables = variables.iter().map(|(name, value)| (name.into(), value.into()));
    let secrets = discover(variables, &project.root, Some(&project.root.join("../config")))?;
    Ok(secrets.iter().map(|(name, secret)| format!("{name}={}", secret.expose())).collect())
}

fn from_file(text: &str) -> Result<Vec<String>, Rejection> {
    found(&[(".stepwell/secrets.env", text)], &[])
}

#[test]
fn the_first_source_wins() {
    let files = [
        (".stepwell/secrets.env", "A=2\nB=2"),
        (".env.local", "STEPWELL_SECRET_B=3\nSTEPWELL_SECRET_C=3\nPLAIN=3"),
        (".env", "not an entry\nOTHER=\"open\nSTEPWELL_SECRET_C=4\nSTEPWELL_SECRET_D=4"),
        ("../config/secrets.env", "D=5\nE=5"),
    ];
    let secrets = found(&files, &[("STEPWELL_SECRET_A", "1"), ("E", "1")]).unwrap();
    assert_eq!(secrets, ["A=1", "B=2", "C=3", "D=4", "E=5"]);
}

#[test]
fn values_are_literal_however_the_file_was_saved() {
    for (text, value) in [
        ("K=pa$word${HOME}", "pa$word${HOME}"),
        ("\u{feff}K=v\r\n", "v"),
        ("# note\n\n  export K = two words  # note\n", "two words"),
        ("K=a#b=c", "a#b=c"),
        ("K=#abc", "#abc"),
        ("K=\"a # b\\n\" # note", "a # b\\n"),
        ("K='it's'", "it's"),
        ("K=\"abc\"# say \"hi\"", "abc"),
        ("K='abc'#note", "abc"),
        ("K=\"{\"color\":\"#fff\"}\"", "{\"color\":\"#fff\"}"),
        ("K=`a'b\"c#1`", "a'b\"c#1"),
        ("K=`one\ntwo`# note", "one\ntwo"),
        ("K=`unclosed # note", "`unclosed"),
        ("K=\"{\"a\":\"b\"}\"", "{\"a\":\"b\"}"),
        ("K=\"one\r\ntwo==\r\nAB=\"\r\n", "one\ntwo==\nAB="),
        ("# note\rK=v\r", "v"),
        ("K=old\nK=new", "new"),
        ("STEPWELL_SECRET_K=v", "v"),
    ] {
        assert_eq!(from_file(text).unwrap(), [format!("K={value}")], "{text:?}");
    }
}

#[test]
fn a_bad_line_is_named_and_never_quoted() {
    for text in ["A=1\nhunter2", "A=1\nK=\"hunter2\nL=\"other\"", "A=1\nK: hunter2=="] {
        let rejection = from_file(text).unwrap_err();
        assert_eq!(
            (&*rejection.error_code, rejection.detail.line),
            ("secrets_file_invalid", Some(2)),
            "{text:?}"
        );
        assert!(!format!("{rejection:?}").contains("hunter2"));
    }
}

#[test]
fn git_ignores_the_secrets_file_once_it_has_been_read() {
    let (secrets, flow) = ((".stepwell/secrets.env", "A=1"), (".stepwell/flows/a.yaml", ""));
    let own_rules = (".stepwell/.gitignore", "notes");
    for (files, added) in
        [(&[secrets, flow][..], &[flow.0][..]), (&[secrets, own_rules], &[own_rules.0])]
    {
        let project = Project::with(files);
        for _ in 0..2 {
            project.runner(Policy::local());
        }
        let git = |args: &[&str]| {
            std::process::Command::new("git").args(args).current_dir(&project.root).output()
        };
        git(&["init"]).unwrap();
        let untracked = git(&["ls-files", "--others", "--exclude-standard"]).unwrap().stdout;
        assert_eq!(String::from_utf8(untracked).unwrap().lines().collect::<Vec<_>>(), added);
        let rules = std::fs::read_to_string(project.root.join(own_rules.0)).unwrap();
        assert_eq!(rules.matches("secrets.env").count(), 1);
    }
}

#[test]
fn a_folder_named_env_is_passed_over() {
    assert_eq!(found(&[(".env/bin/python", "")], &[]).unwrap(), [""; 0]);
}

fn runner_with_secrets(policy: Policy) -> (Runner, Project) {
    let project =
        Project::with(&[(".stepwell/secrets.env", "ONE=value-one\nTWO=value-two\nPIN=123")]);
    (project.runner(policy), project)
}

#[test]
fn local_masks_every_secret_and_warns_of_a_short_one() {
    let run = begin(&runner_with_secrets(Policy::local()).0);
    assert_eq!(run.redact("value-one value-two"), "{{secret:ONE}} {{secret:TWO}}");
    assert!(run.warnings().iter().any(|warning| warning.contains("PIN is too short")));
    assert!(run.secret("OEN", None).unwrap_err().message.contains("did you mean `ONE`"));
}

#[test]
fn another_policy_masks_only_what_this_run_was_given() {
    let (runner, _project) = runner_with_secrets(policy("secrets: { ONE: {}, TWO: {} }"));
    let (first, second) = (begin(&runner), begin(&runner));
    assert_eq!(first.secret("ONE", None).unwrap().expose(), "value-one");
    assert_eq!(first.redact("value-one value-two 123"), "{{secret:ONE}} value-two 123");
    assert_eq!(second.redact("value-one"), "value-one");
    for name in ["PIN", "UNSET"] {
        assert!(first.secret(name, None).unwrap_err().is(codes::POLICY_DENIED));
    }
}

#[tokio::test]
async fn a_bound_secret_is_a_stand_in_that_only_the_sandbox_gets() {
    let project = Project::with(&[]);
    let describe = async |job: std::sync::Arc<Job>, _| {
        let Confinement { bound_secrets, reply_scrubber, .. } = &job.confinement;
        let bound = bound_secrets
            .iter()
            .map(|it| (it.value.expose(), it.binds("a.test", 443), it.binds("b.test", 443)));
        output(
            &serde_json::json!({ "bound": Vec::from_iter(bound), "reply": reply_scrubber.text("real-value") })
                .to_string(),
        )
    };
    let builder = project.builder(policy("secrets: { K: { hosts: [a.test] } }"), describe);
    let runner = builder.secret("K", "real-value").build().unwrap();
    let given = begin(&runner);
    for elsewhere in [Some(Backend::Node), None] {
        assert!(given.secret("K", elsewhere).unwrap_err().is(codes::SECRET_BOUND));
    }
    let stand_in = given.secret("K", Some(Backend::Sandbox)).unwrap();
    assert_eq!(
        given.redact(&format!("{} real-value", stand_in.expose())),
        "{{secret:K}} real-value"
    );
    let seen = async |of| {
        run(of, inline("")).await.into_output::<serde_json::Value>().unwrap().to_string()
    };
    assert_eq!(
        seen(given).await,
        r#"{"bound":[["real-value",true,false]],"reply":"{{secret:K}}"}"#
    );
    assert_eq!(seen(begin(&runner)).await, r#"{"bound":[],"reply":"real-value"}"#);
}

proptest! {
    #![proptest_config(super::seeded(100))]

    #[test]
    fn any_file_is_read_or_refused_by_line(text in "([Ké]=?|[\"' #\r\n]|export ){0,24}") {
        if let Err(rejection) = from_file(&text) {
            prop_assert!(rejection.detail.line.is_some_and(|line| line as usize <= text.split(['\r', '\n']).count()));
        }
    }
}
