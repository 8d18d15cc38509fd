//! A scratch folder in which the binary runs.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub struct Sandbox(tempfile::TempDir);

pub struct Ran {
    pub code: i32,
    /// Standard output, then standard error.
    pub text: String,
}

impl Ran {
    #[track_caller]
    pub fn expect(self, code: i32, phrase: &str) -> Ran {
        assert!(
            self.code == code && self.text.contains(phrase),
            "wanted exit {code} and {phrase:?}, got exit {}:\n{}",
            self.code,
            self.text
        );
        self
    }
}

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The text of a file under `corpus/`.
pub fn corpus_file(path: &str) -> String {
    std::fs::read_to_string(repository("corpus").join(path)).unwrap()
}

impl Sandbox {
    /// With these files of `tests/cases`.
    pub fn with(cases: &[&str]) -> Sandbox {
        let sandbox = Sandbox::new();
        cases
            .iter()
            .for_each(|name| sandbox.write(name, std::fs::read(repository("engine/tests/cases").join(name)).unwrap()));
        sandbox
    }

    /// Its path has a space, so that every test also checks that.
    pub fn new() -> Sandbox {
        Sandbox(tempfile::Builder::new().prefix("mirsmith test").tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn script(&self, name: &str, body: &str) {
        // Written by a child, since a file that this process has open cannot be run by another test's fork.
        let mut writer = Command::new("sh")
            .args(["-c", "printf '#!/bin/sh\\n%s\\n' \"$1\" > \"$0\""])
            .arg(self.path(name))
            .arg(body)
            .spawn()
            .unwrap();
        assert!(writer.wait().unwrap().success());
        std::fs::set_permissions(self.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The id and the hits of each finding in a result folder.
    pub fn buckets(&self, folder: &str) -> Vec<(String, u64)> {
        let summary = self.json(&format!("{folder}/summary.json"));
        let bucket = |finding: &Value| (finding["id"].as_str().unwrap().to_owned(), finding["hits"].as_u64().unwrap());
        summary["findings"].as_array().unwrap().iter().map(bucket).collect()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mirsmith"));
        command
            .args(shlex::split(line).unwrap())
            .current_dir(self.0.path())
            .env("MIRSMITH_TABLES", self.path("tables"))
            .env("XDG_CACHE_HOME", self.path("cache"));
        command.env_remove("CLICOLOR_FORCE").stdin(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        let output = self.command(line).output().unwrap();
        Ran {
            code: output.status.code().unwrap(),
            text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        }
    }

    /// Starts a command whose standard output goes to the file `log`.
    pub fn start(&self, line: &str) -> Child {
        self.command(line)
            .stdout(std::fs::File::create(self.path("log")).unwrap())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    }
}

/// The limit only keeps a broken run from hanging the suite.
pub fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(300), "the condition never came true");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}
