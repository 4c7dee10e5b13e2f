//! The dynamic ratios as an SVG chart: a row for each program, a bar for each pass.
//!
//! The scale is logarithmic and the bars grow from 1, so that halving and doubling look equally large.

use super::Comparison;

const WIDTH: f64 = 860.0;
const LEFT: f64 = 210.0;
const RIGHT: f64 = WIDTH - 60.0;
const BAR: f64 = 12.0;
const LEGEND_LINE: f64 = 18.0;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [&str; 7] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#666666"];

/// A bar's ratio, or the words to put in its place.
type Bar = Result<f64, String>;

/// The powers of two at the ends of the axis.
struct Scale(f64, f64);

impl Scale {
    fn covering(ratios: impl Iterator<Item = f64>) -> Self {
        let (low, high) =
            ratios.map(f64::log2).fold((-0.25_f64, 0.25_f64), |(low, high), it| (low.min(it), high.max(it)));
        // The margin holds the number beside the longest bar.
        let margin = (high - low) * 0.09;
        Self(low - margin, high + margin)
    }

    fn x(&self, ratio: f64) -> f64 {
        LEFT + (ratio.log2() - self.0) / (self.1 - self.0) * (RIGHT - LEFT)
    }

    fn ticks(&self) -> Vec<f64> {
        let ticks: Vec<f64> = match self.1 - self.0 {
            ..1.5 => (3..30).map(|tenths| f64::from(tenths) / 10.0).collect(),
            ..3.5 => vec![0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0],
            ..9.0 => vec![0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0],
            _ => (-12..=12).map(|power| 10_f64.powi(power)).collect(),
        };
        ticks.into_iter().filter(|tick| (self.0..=self.1).contains(&tick.log2())).collect()
    }
}

/// At most `longest` characters of `text`, as XML. It has no way to write most control characters.
fn escaped(text: &str, longest: usize) -> String {
    let shown = text.chars().take(longest).map(|letter| match letter {
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        _ if letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}') => " ".into(),
        _ => letter.to_string(),
    });
    shown.chain((text.chars().count() > longest).then(|| "…".into())).collect()
}

fn text(x: f64, y: f64, anchor: &str, style: &str, xml: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" style=\"{style}\">{xml}</text>\n")
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, colour: &str) -> String {
    format!("<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" fill=\"{colour}\"/>\n")
}

fn colour(pass: usize) -> &'static str {
    COLOURS[pass % COLOURS.len()]
}

impl Comparison {
    /// The mean, and then the programs from the most improved by the first pass to the least.
    fn bars(&self) -> Vec<(String, Vec<Bar>)> {
        let passes = 0..self.commands.len();
        let mut rows: Vec<(String, Vec<Bar>)> = Vec::new();
        for row in &self.rows {
            let bar = |pass| match row.results.get(pass) {
                Some(Ok(_)) => row.ratios(pass)[0].ok_or_else(|| "no count".into()),
                Some(Err(fault)) => Err(fault.kind.to_string()),
                None => Err("cannot run".into()),
            };
            rows.push((row.name(), passes.clone().map(bar).collect()));
        }
        let rank = |bars: &[Bar]| bars.first().and_then(|bar| bar.clone().ok()).unwrap_or(f64::INFINITY);
        rows.sort_by(|left, right| rank(&left.1).total_cmp(&rank(&right.1)));
        let means = passes.map(|pass| self.means(pass)[0].ok_or_else(|| "no count".into()));
        rows.insert(0, ("geometric mean".into(), means.collect()));
        rows
    }

    pub fn to_svg(&self) -> String {
        let rows = self.bars();
        let scale = Scale::covering(rows.iter().flat_map(|(_, bars)| bars.iter().flatten().copied()));
        let row_height = BAR * self.commands.len() as f64 + 6.0;
        let top = 66.0 + LEGEND_LINE * self.commands.len() as f64;
        let bottom = top + row_height * rows.len() as f64;
        let height = bottom + 30.0;

        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" viewBox=\"0 0 {WIDTH} {height}\" \
             font-family=\"sans-serif\" font-size=\"12\">\n"
        );
        svg += &rectangle(0.0, 0.0, WIDTH, height, "white");
        let title = "Instructions executed, relative to the original (less is better)";
        svg += &text(16.0, 24.0, "start", "font-size:15px;font-weight:bold", title);
        for (index, pass) in self.commands.iter().enumerate() {
            let y = 36.0 + LEGEND_LINE * index as f64;
            svg += &rectangle(16.0, y, BAR, BAR, colour(index));
            svg += &text(34.0, y + 10.0, "start", "font-family:monospace", &escaped(pass.name(), 110));
        }
        for stripe in (0..rows.len()).step_by(2) {
            svg += &rectangle(16.0, top + row_height * stripe as f64, RIGHT - 16.0, row_height, "#f4f4f4");
        }
        for tick in scale.ticks() {
            svg += &rectangle(scale.x(tick) - 0.5, top, 1.0, bottom - top, if tick == 1.0 { "#333" } else { "#ddd" });
            svg.extend(
                [top - 6.0, bottom + 16.0].map(|y| text(scale.x(tick), y, "middle", "fill:#555", &tick.to_string())),
            );
        }
        for (index, (name, bars)) in rows.iter().enumerate() {
            let y = top + row_height * index as f64;
            let style = if index == 0 { "font-weight:bold" } else { "" };
            svg += &text(LEFT - 8.0, y + row_height / 2.0 + 4.0, "end", style, &escaped(name, 26));
            svg.extend(
                bars.iter()
                    .enumerate()
                    .map(|(pass, bar)| draw_bar(bar, &scale, y + 3.0 + BAR * pass as f64, colour(pass))),
            );
        }
        svg + "</svg>\n"
    }
}

fn draw_bar(bar: &Bar, scale: &Scale, y: f64, colour: &str) -> String {
    let one = scale.x(1.0);
    let ratio = match bar {
        Ok(ratio) => *ratio,
        Err(words) => {
            // On whichever side has more room.
            let (x, anchor) = if one > (LEFT + RIGHT) / 2.0 { (one - 5.0, "end") } else { (one + 5.0, "start") };
            return text(x, y + 9.5, anchor, &format!("font-size:11px;font-style:italic;fill:{colour}"), words);
        }
    };
    let end = scale.x(ratio);
    let (label_x, anchor) = if ratio <= 1.0 { (end - 5.0, "end") } else { (end + 5.0, "start") };
    rectangle(one.min(end), y, (one - end).abs(), BAR - 1.0, colour)
        + &text(label_x, y + 9.5, anchor, "font-size:10px;fill:#333", &format!("{ratio:.3}"))
}
