//! Reported faults of hashicorp/aws, against moto.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use super::{Site, overlays::suggested};
use crate::support::{Engine, engines, repository, tool};

const APPLY: [&str; 2] = ["apply", "-auto-approve"];
/// With these and the endpoint, neither the provider nor boto3 looks anywhere but on loopback.
const OFFLINE: [(&str, &str); 6] = [
    ("AWS_ACCESS_KEY_ID", "made-up"),
    ("AWS_SECRET_ACCESS_KEY", "made-up"),
    ("AWS_DEFAULT_REGION", "us-east-1"),
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("AWS_CONFIG_FILE", "/dev/null"),
    ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
];
const PROVIDER: &str = r#"
    provider "aws" {
      region                      = "us-east-1"
      skip_credentials_validation = true
      skip_metadata_api_check     = true
      skip_region_validation      = true
      skip_requesting_account_id  = true
    }"#;

struct Mock {
    process: Child,
    web_acl: String,
}

impl Drop for Mock {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn site_with_mock(engine: Engine) -> (Site, Mock) {
    let mut python =
        Command::new(tool("moto_server").canonicalize().unwrap().with_file_name("python"));
    python.arg(repository().join("tests/it/front/aws_mock.py")).env_clear().envs(OFFLINE);
    let mut process = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let (url, web_acl) = line.split_once(' ').unwrap();

    let site = Site::new(engine).with_real("aws", "6.46.0");
    site.write("aws.tf", PROVIDER).env("AWS_ENDPOINT_URL", url).env("GOGC", "200");
    for (name, value) in OFFLINE {
        site.env(name, value);
    }
    site.init();
    (site, Mock { process, web_acl: web_acl.into() })
}

const POOL_AND_DOCUMENT: &str = r#"
    resource "aws_cognito_identity_pool" "one" {
      identity_pool_name = "pool"
      saml_provider_arns = [
        "arn:aws:iam::123456789012:saml-provider/zeta",
        "arn:aws:iam::123456789012:saml-provider/alpha",
      ]
    }
    resource "aws_ssm_document" "one" {
      name          = "document"
      document_type = "Command"
      content       = <<-JSON
        {"schemaVersion": "2.2", "description": "first", "mainSteps": [
          {"action": "aws:runShellScript", "name": "greet", "inputs": {"runCommand": ["true"]}}]}
      JSON
    }"#;

#[test]
fn slow_reordered_arns_and_respaced_json_are_fixed_by_the_suggested_overlay() {
    for engine in engines() {
        let (site, _mock) = site_with_mock(engine);
        site.config(POOL_AND_DOCUMENT).front(&APPLY).succeeds();

        let respaced = POOL_AND_DOCUMENT.replace("\": ", "\":   ");
        let run = site.config(&respaced).front_with(&["--suggest"], &["plan"]).succeeds();
        let run =
            run.says(&["0 to add, 2 to change", "custom_type = multiset", "custom_type = json"]);
        site.write("overlay.hcl", suggested(&run)).write("starts-aws", "");
        let acted =
            "acted: aws_cognito_identity_pool.saml_provider_arns, aws_ssm_document.content.";
        site.front(&["plan", "-detailed-exitcode"]).succeeds().says(&[acted]);
        assert_eq!(site.starts("aws").len(), 1);

        site.config(&respaced.replace("zeta", "beta").replace("first", "second"));
        site.front(&["plan"]).succeeds().says(&["0 to add, 2 to change"]);
    }
}

#[test]
fn slow_a_name_that_waf_lower_cases_is_consistent_with_the_rule() {
    let rule = |web_acl: &str, name: &str, priority: u8, argument: &str| {
        format!(
            r#"resource "aws_wafv2_web_acl_rule" "{name}" {{
                 name        = "{name}"
                 priority    = {priority}
                 web_acl_arn = "{web_acl}"
                 action {{
                   block {{}}
                 }}
                 statement {{
                   byte_match_statement {{
                     positional_constraint = "EXACTLY"
                     search_string         = "x"
                     field_to_match {{
                       single_query_argument {{ name = "{argument}" }}
                     }}
                     text_transformation {{
                       priority = 0
                       type     = "NONE"
                     }}
                   }}
                 }}
                 visibility_config {{
                   cloudwatch_metrics_enabled = false
                   metric_name                = "{name}"
                   sampled_requests_enabled   = false
                 }}
               }}"#
        )
    };
    for engine in engines() {
        let (site, mock) = site_with_mock(engine);
        let run = site
            .config(&rule(&mock.web_acl, "plain", 1, "UserId"))
            .front_with(&["--suggest"], &APPLY);
        assert_eq!(run.code, Some(1));
        let path = "statement.byte_match_statement.field_to_match.single_query_argument.name";
        let run =
            run.says(&["inconsistent result after apply", path, "custom_type = case_insensitive"]);

        std::fs::remove_file(site.path("terraform.tfstate")).unwrap();
        site.write("overlay.hcl", suggested(&run));
        site.config(&rule(&mock.web_acl, "mended", 2, "UserId"))
            .front(&APPLY)
            .succeeds()
            .says(&["1 of 1 overlay rules acted"]);

        // The read keeps the stored spelling, and another name is a change.
        site.config(&rule(&mock.web_acl, "mended", 2, "GroupId"));
        site.front(&["plan"]).succeeds().says(&["\"UserId\" -> \"GroupId\"", "1 to change"]);
    }
}
