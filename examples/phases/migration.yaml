# A data migration that stops for a person's review. From this folder:
#   stepwell run migration.yaml
schema_version: 1
phases:
  - id: plan
    name: Draft the migration
    steps:
      - script: { path: plan.mjs, allow: { read: [customers.json], write: [out] } }
      - echo: "{{output:planned}} addresses need a change; see out/plan.json"
    artifacts_out: [out/plan.json]
    prerequisites:
      - file_validates: [out/plan.json, plan.schema.json]
      - decision_exists: plan_read
    advance: reviewer_decide

  - id: apply
    name: Apply the plan
    steps:
      - script: { path: apply.mjs, allow: { read: [customers.json, out], write: [out] } }
      - assert: { value: "{{output:applied}}", equals: "{{output:planned}}" }
    artifacts_out: [out/customers.json]

  - id: sign-off
    name: Look at the result
    advance: kind:phase
