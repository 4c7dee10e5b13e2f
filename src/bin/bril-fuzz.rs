//! Tests a pass, or our own tiers, on random programs.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::time::Duration;

use brilkit::cli::{self, Failure, testing};
use brilkit::difftest::{self, Campaign, Feature, Features, Reduction, Shell, TIERS, Target, Trial};
use clap::builder::PossibleValuesParser;

/// Find a program that a pass gets wrong, and shrink it to a few lines
///
/// With no --pass, tests brilkit's own tiers against its reference engine. A failure is printed as a test for turnt,
/// and the exit status is 1.
#[derive(clap::Parser)]
#[command(name = "bril-fuzz", version, after_help = "Example:\n  bril-fuzz --pass 'python3 mypass.py' > failure.bril")]
struct Options {
    /// A shell command from Bril JSON to Bril JSON; `{args}` in it stands for the program's arguments
    #[arg(long, value_name = "CMD", conflicts_with_all = ["tiers", "lli"])]
    pass: Option<String>,
    /// Test these tiers on every program [default: all, but near repeats take only a share of the programs]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = tier_names())]
    tiers: Vec<String>,
    /// Also run the emitted LLVM with this `lli`
    #[arg(long, value_name = "PATH")]
    lli: Option<String>,
    /// What programs may use [default: core,mem,float with --pass or --generate, otherwise all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    features: Vec<Feature>,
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
    /// Save a failure in this folder, and first replay those already there
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How long a pass or tier may take on one program
    #[arg(long, value_name = "S", default_value = "10", value_parser = testing::seconds)]
    timeout: Duration,
    /// How long to spend shrinking a failure
    #[arg(long, value_name = "S", default_value = "60", value_parser = testing::seconds)]
    reduce_seconds: Duration,
    /// Test nothing: write the programs and their expected output to this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["pass", "tiers", "lli", "seconds", "out"])]
    generate: Option<PathBuf>,
}

fn tier_names() -> PossibleValuesParser {
    PossibleValuesParser::new(TIERS.iter().map(|tier| tier.name).chain(["all"]))
}

fn main() -> ExitCode {
    cli::main(|options: Options| {
        let features = match &options.features[..] {
            [] if options.pass.is_some() || options.generate.is_some() => Features::of(&Features::COURSEWORK),
            [] => Features::of(&[Feature::All]),
            chosen => Features::of(chosen),
        };
        let count = options.count.or(options.seconds.is_none().then_some(1000));
        let programs = options.first..options.first.saturating_add(count.unwrap_or(u64::MAX));
        for folder in options.out.iter().chain(&options.generate) {
            let created = std::fs::create_dir_all(folder);
            created.map_err(|error| Failure::new(format_args!("cannot create {}: {error}", folder.display())))?;
        }
        if let Some(folder) = &options.generate {
            for index in programs {
                let case = difftest::generate(options.seed, index, features);
                let trial = Trial::new(case, None, Trial::GENERATED_STEPS).map_err(Failure::new)?;
                save(
                    &folder.join(format!("program-{index}-of-seed-{}.bril", options.seed)),
                    &trial,
                    &trial.expected.stdout,
                )?;
            }
            return Ok(ExitCode::SUCCESS);
        }

        let stop = testing::stop_flag()?;
        let shell = |line: &str| Shell { line: line.into(), timeout: options.timeout, stop: stop.clone() };
        let chosen = TIERS
            .iter()
            .filter(|tier| options.tiers.is_empty() || options.tiers.iter().any(|it| it == tier.name || it == "all"));
        let targets = match &options.pass {
            Some(pass) => vec![Target::Pass(shell(pass))],
            None => {
                chosen.map(Target::Tier).chain(options.lli.iter().map(|path| Target::lli(path, shell("")))).collect()
            }
        };
        let paths = options.out.as_deref().map(testing::programs_under).transpose()?.unwrap_or_default();
        let saved = paths.iter().map(|path| Ok((path.display().to_string(), testing::read_case(path)?)));
        let saved = saved.collect::<Result<_, Failure>>()?;
        let Options { seed, seconds: duration, timeout, .. } = options;
        let (jobs, samples) = (testing::jobs(options.jobs), options.tiers.is_empty());
        let campaign =
            Campaign { targets, samples, saved, features, seed, programs, duration, jobs, timeout, stop: stop.clone() };

        let bar = testing::progress_bar(count.map(|count| count.saturating_add(paths.len() as u64)), "{pos} programs");
        let summary = campaign.run(move |done| bar.set_position(done)).map_err(Failure::new)?;
        cli::note(&summary);
        let Some(finding) = summary.finding else {
            return if stop.load(Ordering::Relaxed) { Err(Failure::new("interrupted")) } else { Ok(ExitCode::SUCCESS) };
        };

        let is_new = !paths.iter().any(|path| path.display().to_string() == finding.origin);
        let duration = Some(if is_new { options.reduce_seconds } else { Duration::ZERO });
        let limits = Reduction { max_steps: Trial::GENERATED_STEPS, duration, renames: true, stop };
        let bar = testing::progress_bar(None, "reducing: {pos} instructions");
        bar.set_position(finding.case.program.instruction_count() as u64);
        let show_size =
            move |smaller: &difftest::Finding| bar.set_position(smaller.case.program.instruction_count() as u64);
        let finding = difftest::reduce_failure(finding, &limits, show_size);
        testing::write_verdict(|out| write!(out, "{finding}"))?;
        if let Some(folder) = options.out.filter(|_| is_new) {
            let stem = finding.origin.replace(' ', "-");
            let names = std::iter::once(format!("{stem}.bril")).chain((2..).map(|copy| format!("{stem}-{copy}.bril")));
            let path = names.map(|name| folder.join(name)).find(|path| !path.exists()).expect("the names never end");
            save(&path, &finding, &finding.expected.stdout)?;
            cli::note(format_args!("saved as {}", path.display()));
        }
        Ok(ExitCode::from(cli::FINDING))
    })
}

/// Writes a test for turnt: the program, and beside it the output to expect.
fn save(path: &Path, program: &impl ToString, output: &[u8]) -> Result<(), Failure> {
    testing::write_file(path, program.to_string())?;
    testing::write_file(&path.with_extension("out"), output)
}
