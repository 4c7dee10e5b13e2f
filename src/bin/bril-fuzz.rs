//! Tests a command, or our own tiers, on random programs.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use brilkit::cli::testing::{self, CommandOptions};
use brilkit::cli::{self, Failure};
use brilkit::difftest::{self, Campaign, Feature, Features, Finding, Reduction, Shell, TIERS, Target, Trial, Trivia};
use brilkit::exec;
use clap::builder::PossibleValuesParser;

/// With --keep-going, a campaign ends at this many failures, since each is held in memory.
const MOST_FAILURES: usize = 10_000;

/// Find a program that a pass, analysis or back end gets wrong, and shrink it to a few lines
///
/// With no command, tests brilkit's own tiers against its reference engine. A failure is printed as a test for turnt,
/// and the exit status is 1.
#[derive(clap::Parser)]
#[command(name = "bril-fuzz", version, after_help = "Example:\n  bril-fuzz --pass 'python3 mypass.py' > failure.bril")]
struct Options {
    /// Test these tiers on every program [default: all, but near repeats take only a share of the programs]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = tier_names(), conflicts_with = "command")]
    tiers: Vec<String>,
    /// Also run the emitted LLVM with this `lli`
    #[arg(long, value_name = "PATH", conflicts_with = "command")]
    lli: Option<String>,
    /// What programs may use [default: core,mem,float with a command or --generate, otherwise all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    features: Vec<Feature>,
    /// What programs must do without
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    without: Vec<Trivia>,
    /// Chooses the programs; each seed has its own endless series
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The number of the first program
    #[arg(long, value_name = "N", default_value_t = 0)]
    first: u64,
    /// How many programs to try [default: 1000, or no limit with --seconds]
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// Start no program after this long
    #[arg(long, value_name = "S", value_parser = testing::seconds)]
    seconds: Option<Duration>,
    /// How many programs to test at once [default: one for each processor]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Save failures in this folder, and first replay those already there
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Carry on after a failure, and report one small program for each cause
    #[arg(short, long)]
    keep_going: bool,
    /// How long to spend shrinking a failure
    #[arg(long, value_name = "S", default_value = "60", value_parser = testing::seconds)]
    reduce_seconds: Duration,
    /// Test nothing: write the programs and their expected output to this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["command", "tiers", "lli", "seconds", "out", "keep_going"])]
    generate: Option<PathBuf>,
    #[command(flatten)]
    command: CommandOptions,
}

fn tier_names() -> PossibleValuesParser {
    PossibleValuesParser::new(TIERS.iter().map(|tier| tier.name).chain(["all"]))
}

fn main() -> ExitCode {
    cli::main(|mut options: Options| {
        for folder in options.out.iter().chain(&options.generate) {
            let created = std::fs::create_dir_all(folder);
            created.map_err(|error| Failure::new(format_args!("cannot create {}: {error}", folder.display())))?;
        }
        options.command.allow_leaks |= options.features().has(Feature::NoFree);
        match &options.generate {
            Some(folder) => generate(&options, folder),
            None => fuzz(&options),
        }
    })
}

impl Options {
    fn features(&self) -> Features {
        let features = match &self.features[..] {
            [] if self.command.is_given() || self.generate.is_some() => Features::of(&Features::COURSEWORK),
            [] => Features::of(&[Feature::All]),
            chosen => Features::of(chosen),
        };
        features.without(&self.without)
    }

    fn count(&self) -> Option<u64> {
        self.count.or(self.seconds.is_none().then_some(1000))
    }

    fn programs(&self) -> Range<u64> {
        self.first..self.first.saturating_add(self.count().unwrap_or(u64::MAX))
    }

    fn targets(&self, stop: &Arc<AtomicBool>) -> Result<Vec<Target>, Failure> {
        if self.command.is_given() {
            return Ok(self.command.choose(stop)?.commands.into_iter().map(Target::Command).collect());
        }
        let is_chosen = |name: &str| self.tiers.is_empty() || self.tiers.iter().any(|it| it == name || it == "all");
        let shell = Shell { line: String::new(), timeout: self.command.timeout(), stop: stop.clone() };
        let tiers = TIERS.iter().filter(|tier| is_chosen(tier.name)).map(Target::Tier);
        Ok(tiers.chain(self.lli.as_ref().map(|path| Target::lli(path, shell))).collect())
    }
}

fn generate(options: &Options, folder: &Path) -> Result<ExitCode, Failure> {
    let mut how_to_run = exec::Options::default();
    (how_to_run.max_steps, how_to_run.allow_leaks) = (Some(Trial::GENERATED_STEPS), options.command.allow_leaks);
    for index in options.programs() {
        let case = difftest::generate(options.seed, index, options.features());
        let trial = Trial::with_options(case, how_to_run.clone()).map_err(Failure::new)?;
        let path = folder.join(format!("program-{index}-of-seed-{}.bril", options.seed));
        save_test(&path, &trial, &trial.expected.stdout)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn fuzz(options: &Options) -> Result<ExitCode, Failure> {
    let stop = testing::stop_flag()?;
    let paths = options.out.as_deref().map(testing::programs_under).transpose()?.unwrap_or_default();
    let saved = paths.iter().map(|path| Ok((path.display().to_string(), testing::read_case(path)?)));
    let campaign = Campaign {
        targets: options.targets(&stop)?,
        samples: options.tiers.is_empty(),
        saved: saved.collect::<Result<_, Failure>>()?,
        features: options.features(),
        seed: options.seed,
        programs: options.programs(),
        duration: options.seconds,
        jobs: testing::jobs(options.jobs),
        timeout: options.command.timeout(),
        stop: stop.clone(),
    };
    let bar = testing::progress_bar(options.count().map(|it| it.saturating_add(paths.len() as u64)), "{pos} programs");
    let enough = if options.keep_going { MOST_FAILURES } else { 1 };
    let summary = campaign.run_until(enough, move |done| bar.set_position(done)).map_err(Failure::new)?;
    summary.findings().try_for_each(|it| testing::refuse_if_it_cannot_start(it.target.name(), &it.fault))?;
    cli::note(&summary);
    let Some(first) = summary.finding else {
        return if stop.load(Ordering::Relaxed) { Err(Failure::new("interrupted")) } else { Ok(ExitCode::SUCCESS) };
    };

    let is_saved = |origin: &String| paths.iter().any(|path| path.display().to_string() == *origin);
    let folder_for = |origins: &[String]| options.out.as_deref().filter(|_| !origins.iter().any(is_saved));
    let duration = Some(options.reduce_seconds);
    let mut limits = Reduction { max_steps: Trial::GENERATED_STEPS, duration, renames: true, stop };
    if options.keep_going {
        let bar = testing::progress_bar(None, "sorting the failures: {pos} causes");
        let findings = std::iter::once(first).chain(summary.later_findings).collect();
        let groups = difftest::group_failures(findings, &limits, move |causes| bar.set_position(causes as u64));
        for (group, number) in groups.iter().zip(1..) {
            let (gap, count) = (if number == 1 { "" } else { "\n" }, group.origins.len());
            let plural = if count == 1 { "" } else { "s" };
            let heading = format!("{gap}# group {number} of {}: {count} program{plural}\n", groups.len());
            report(&heading, &group.finding, folder_for(&group.origins))?;
        }
    } else {
        let folder = folder_for(std::slice::from_ref(&first.origin));
        limits.duration = if is_saved(&first.origin) { Some(Duration::ZERO) } else { duration };
        let bar = testing::progress_bar(None, "reducing: {pos} instructions");
        let show_size = move |finding: &Finding| bar.set_position(finding.case.program.instruction_count() as u64);
        show_size(&first);
        report("", &difftest::reduce_failure(first, &limits, show_size), folder)?;
    }
    Ok(ExitCode::from(cli::FINDING))
}

/// Prints a failure, and saves it in `folder` with all that belongs to it.
fn report(heading: &str, finding: &Finding, folder: Option<&Path>) -> Result<(), Failure> {
    testing::write_verdict(|out| write!(out, "{heading}{finding}"))?;
    let Some(folder) = folder else { return Ok(()) };
    let stem = finding.origin.replace(' ', "-");
    let names = std::iter::once(format!("{stem}.bril")).chain((2..).map(|copy| format!("{stem}-{copy}.bril")));
    let path = names.map(|name| folder.join(name)).find(|path| !path.exists()).expect("the names never end");
    save_test(&path, finding, &finding.expected.stdout)?;
    // A `.bril` file there would be replayed as a test.
    if let Some(text) = finding.fault.written_text() {
        testing::write_file(&path.with_extension("after.txt"), text)?;
    }
    if let Some(page) = finding.to_page() {
        testing::write_file(&path.with_extension("html"), page)?;
    }
    cli::note(format_args!("saved as {}", path.display()));
    Ok(())
}

/// Writes a test for turnt: the program, and beside it the output to expect.
fn save_test(path: &Path, program: &impl ToString, output: &[u8]) -> Result<(), Failure> {
    testing::write_file(path, program.to_string())?;
    testing::write_file(&path.with_extension("out"), output)
}
