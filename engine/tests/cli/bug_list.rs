//! Makes `docs/bugs.md` from the headers in `corpus/`.

use std::collections::BTreeMap;

use crate::corpus::{Entry, entries};
use crate::sandbox::repository;

const UPDATE: &str = "MIRSMITH_UPDATE=1 cargo test --test cli bug_list";
const KINDS: [&str; 4] = ["miscompile", "crash", "hang", "verifier"];
/// The releases that the first figures are about.
const CURRENT: [&str; 2] = ["22", "23"];

/// The files of one name.
#[derive(Default)]
struct Bug {
    name: String,
    mir: Option<Entry>,
    ir: Option<Entry>,
}

impl Bug {
    fn main(&self) -> &Entry {
        self.mir.as_ref().or(self.ir.as_ref()).expect("a bug has a file")
    }

    fn optional(&self, key: &str) -> Option<&str> {
        self.mir.iter().chain(&self.ir).find_map(|entry| entry.optional(key))
    }

    fn pass(&self) -> &str {
        let named = || self.main().field("args").split(' ').find_map(|flag| flag.strip_prefix("-run-pass="));
        let pass = self.optional("faulty-pass").or(self.optional("pass")).or_else(named);
        pass.unwrap_or_else(|| panic!("{} needs a `faulty-pass:` line in MIR, or `pass:` in IR", self.main().path))
    }

    fn severity(&self) -> usize {
        let position = KINDS.iter().position(|&kind| kind == self.main().field("kind"));
        position.unwrap_or_else(|| panic!("the `kind:` of {} must be one of {KINDS:?}", self.main().path))
    }

    fn releases(&self) -> Vec<&str> {
        let mut releases: Vec<_> = self.main().field("llc").split(' ').collect();
        releases.sort_unstable();
        releases
    }

    fn is_current(&self) -> bool {
        self.releases().iter().any(|release| CURRENT.contains(release))
    }

    fn is_edge(&self) -> bool {
        self.optional("contract").is_some_and(|contract| contract.starts_with("edge"))
    }

    fn is_unreported(&self) -> bool {
        self.optional("source").is_some_and(|source| source.starts_with("none found"))
    }

    fn upstream(&self) -> String {
        let source = self.optional("source").unwrap_or("not searched");
        let (url, remark) = source.split_at(source.find(' ').unwrap_or(source.len()));
        match url.rsplit_once('/') {
            Some((_, number)) if url.starts_with("https://") => format!("[{number}]({url}){}", cell(remark)),
            _ if self.is_unreported() || source == "not searched" => cell(source),
            _ => panic!("the `source:` of {} must be a URL, `none found` or `not searched`", self.main().path),
        }
    }

    /// The first means is that by which the tests replay the file.
    fn confirmation(&self) -> String {
        let means = ["interpreter", "llc crashes", "llc does not end", "llc's verifier"][self.severity()];
        let further = self.mir.iter().chain(&self.ir).filter_map(|entry| entry.optional("confirmed"));
        [means].into_iter().chain(further).collect::<Vec<_>>().join(", ")
    }

    fn row(&self) -> String {
        let link = |label: &str, entry: &Entry| format!("[{label}](../corpus/{})", entry.name);
        let ir = self.ir.iter().map(|entry| {
            let is_option = |flag: &&str| !flag.starts_with("-m") && !flag.starts_with("-target-abi");
            let options = entry.field("args").split(' ').filter(is_option).map(|flag| format!(" `{flag}`"));
            link("IR", entry) + &options.collect::<String>()
        });
        let files: Vec<_> = ir.chain(self.mir.iter().map(|entry| link("MIR", entry))).collect();
        let same = self.optional("same-as").map_or(String::new(), |other| format!(" The same mistake as {other}."));
        let origin = if self.main().name.starts_with("known/") { "known before" } else { "this project" };
        let generator = self.optional("generator").map_or(String::new(), |answer| format!("; generator: {answer}"));
        let cells = [
            format!("{}: {}", self.name, files.join(", ")),
            format!("`{}`", self.pass()),
            self.main().field("kind").into(),
            self.releases().join(", "),
            cell(&format!("{}{same}", self.main().field("wrong"))),
            cell(&self.confirmation()),
            self.upstream(),
            cell(&format!("{origin}{generator}")),
        ];
        format!("| {} |\n", cells.join(" | "))
    }
}

/// A header's text, with nothing that Markdown would take for a cell's end, a tag or a formula.
fn cell(text: &str) -> String {
    let escaped = |part: &str| part.replace('<', "\\<").replace('$', "\\$").replace('*', "\\*");
    let parts = text.split('`').enumerate().map(|(at, part)| if at % 2 == 0 { escaped(part) } else { part.into() });
    parts.collect::<Vec<String>>().join("`").replace('|', "\\|")
}

fn bugs() -> Vec<Bug> {
    let mut bugs = BTreeMap::<String, Bug>::new();
    for entry in entries("mir").into_iter().chain(entries("ll")) {
        // A .ll file may join a .mir file of the other folder.
        let (name, extension) = entry.name.split_once('/').and_then(|parts| parts.1.rsplit_once('.')).unwrap();
        let bug = bugs.entry(name.into()).or_insert_with(|| Bug { name: name.into(), ..Bug::default() });
        let place = if extension == "mir" { &mut bug.mir } else { &mut bug.ir };
        assert!(place.is_none(), "{} has the name of another file", entry.path);
        *place = Some(entry);
    }
    let mut bugs: Vec<_> = bugs.into_values().collect();
    bugs.sort_by_key(|bug| (!bug.is_current(), bug.severity()));
    bugs
}

/// The bugs of which any file is wanted. Files that share a mistake count as one bug.
fn count(bugs: &[Bug], is_wanted: impl Fn(&Bug) -> bool) -> usize {
    let mistake = |bug: &Bug| {
        let own = bug.name.rsplit('/').next().unwrap();
        let name = bug.optional("same-as").unwrap_or(own);
        let is_there = bugs.iter().any(|other| other.name.ends_with(&format!("/{name}")));
        assert!(is_there, "the `same-as:` of {} names no file", bug.main().path);
        name.to_owned()
    };
    bugs.iter().filter(|bug| is_wanted(bug)).map(mistake).collect::<std::collections::BTreeSet<_>>().len()
}

fn page() -> String {
    let bugs = bugs();
    let is_reached = |bug: &Bug| bug.ir.is_some() && bug.is_current();
    let is_reported = |bug: &Bug| bug.optional("source").is_some_and(|source| source.starts_with("https://"));
    let (all, current, reached) = (count(&bugs, |_| true), count(&bugs, Bug::is_current), count(&bugs, is_reached));
    let unreported = count(&bugs, |bug| is_reached(bug) && bug.is_unreported());
    let reported = count(&bugs, |bug| is_reached(bug) && is_reported(bug));
    let unsearched = reached.saturating_sub(unreported + reported);
    let known: Vec<_> =
        bugs.iter().filter(|bug| bug.mir.as_ref().is_some_and(|mir| mir.name.starts_with("known/"))).collect();
    let found_again = known.iter().filter(|bug| bug.optional("generator") == Some("yes")).count();
    let mut page = format!(
        include_str!("bug_list.md"),
        update = UPDATE,
        current_releases = CURRENT.join(" or "),
        all = all,
        current = current,
        reached = reached,
        unreported = unreported,
        reported = reported,
        unsearched = unsearched,
        known = known.len(),
        found_again = found_again,
    );
    let section = |bug: &Bug| if bug.ir.is_some() { 0 } else { 1 + usize::from(bug.is_edge()) };
    let titles = ["Reached from IR", "From MIR only", "From MIR that no earlier pass is known to emit"];
    for (number, title) in titles.into_iter().enumerate() {
        page += &format!("\n## {title}\n\n");
        page += "| bug | pass | kind | releases | what goes wrong | confirmed by | upstream | found by |\n";
        page += "| --- | --- | --- | --- | --- | --- | --- | --- |\n";
        page.extend(bugs.iter().filter(|bug| section(bug) == number).map(Bug::row));
    }
    page
}

#[test]
fn the_list_of_bugs_is_current() {
    let (path, page) = (repository("docs/bugs.md"), page());
    if std::env::var_os("MIRSMITH_UPDATE").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "docs/bugs.md is out of date; run `{UPDATE}`");
}
