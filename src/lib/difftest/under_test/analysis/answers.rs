//! Reads what an analysis printed, in any of these layouts:
//!
//! - JSON by function and block, as `bril-analyze --json` prints;
//! - one JSON object of blocks for each function in turn, as Bril's `dom.py` prints;
//! - a line `BLOCK:` and lines `in: …` and `out: …` for each block of each function in turn, as its `df.py` prints.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::expected::{Blocks, Side};
use super::{Analysis, Fact};

/// What was printed for one function, by block.
#[derive(Default)]
pub(super) struct Answer {
    blocks: Map<String, Value>,
    /// Our own reaching definitions are numbers, which stand for the entries here.
    definitions: Vec<Value>,
}

/// A block, with its lists by side.
type Listed = (String, Map<String, Value>);

/// One answer for each function. The error says why the text is in no known layout.
pub(super) fn read(text: &str, functions: &[Blocks]) -> Result<Vec<Answer>, String> {
    let mut answers: Vec<Answer> = functions.iter().map(|_| Answer::default()).collect();
    match text.trim_start().starts_with(['{', '[']) {
        true => read_json(text, functions, &mut answers)?,
        false => share_out(read_lines(text)?, functions, &mut answers),
    }
    Ok(answers)
}

fn read_json(text: &str, functions: &[Blocks], answers: &mut [Answer]) -> Result<(), String> {
    let text = without_non_finite(text);
    let values: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(&text).into_iter().collect();
    let documents = values.map_err(|error| error.to_string())?.into_iter().flat_map(|value| match value {
        Value::Array(documents) => documents,
        document => vec![document],
    });
    let place_of =
        |name: &str| functions.iter().position(|it| it.function == name || format!("@{}", it.function) == name);
    for (turn, document) in documents.enumerate() {
        let Value::Object(document) = document else { return Err("the result is not a JSON object".into()) };
        let is_function = |(name, value): (&String, &Value)| {
            place_of(name).is_some() && value.is_object() && (value.get("in").is_none() || value.get("out").is_none())
        };
        if document.iter().any(is_function) {
            for (name, value) in document {
                if let (Some(place), Value::Object(blocks)) = (place_of(&name), value) {
                    answers[place] = Answer::new(blocks);
                }
            }
        } else {
            *answers.get_mut(turn).ok_or("there are more results than functions")? = Answer::new(document);
        }
    }
    Ok(())
}

/// Python writes `NaN` and `Infinity` for a folded float, though JSON has no such words. They count as not constant.
fn without_non_finite(text: &str) -> String {
    let (mut result, mut is_in_string) = (String::new(), false);
    for part in text.split_inclusive('"') {
        let words = if is_in_string { &[][..] } else { &["NaN", "-Infinity", "Infinity"] };
        result += &words.iter().fold(part.to_string(), |part, word| part.replace(word, "null"));
        let backslashes = part.bytes().rev().skip(1).take_while(|&byte| byte == b'\\').count();
        is_in_string ^= backslashes % 2 == 0;
    }
    result
}

/// The blocks of `df.py`'s layout, in order. Lines of any other shape are passed over.
fn read_lines(text: &str) -> Result<Vec<Listed>, String> {
    let mut blocks: Vec<Listed> = Vec::new();
    for line in text.lines() {
        let list = line.trim_start().split_once(':').filter(|(side, _)| ["in", "out"].contains(side));
        match (list, blocks.last_mut()) {
            // A block may itself be called `in` or `out`.
            (Some((side, list)), Some((_, sides))) if line.starts_with([' ', '\t']) || !list.is_empty() => {
                let items = list.split(',').map(|item| item.trim_matches([' ', '{', '}', '[', ']', '\'']));
                let items = items.filter(|item| !["", "∅", "set()"].contains(item));
                sides.insert(side.into(), items.collect());
            }
            _ => blocks.extend(line.trim().strip_suffix(':').map(|name| (name.into(), Map::new()))),
        }
    }
    blocks.retain(|(_, sides)| !sides.is_empty());
    if blocks.is_empty() {
        return Err("the result is neither JSON nor blocks with lines `in:` and `out:`".into());
    }
    Ok(blocks)
}

/// Finds where each function's blocks end and the next one's begin, which that layout does not say.
fn share_out(blocks: Vec<Listed>, functions: &[Blocks], answers: &mut [Answer]) {
    let mut to_come: BTreeMap<String, usize> = BTreeMap::new();
    blocks.iter().for_each(|(name, _)| *to_come.entry(name.clone()).or_default() += 1);
    let mut current = 0;
    for (name, sides) in blocks {
        let [here, later @ ..] = &functions[current..] else { return };
        let listed = &answers[current].blocks;
        // An unreachable block may have been left out, and its name be that of a block of a later function.
        let is_spare = || to_come[&name] > later.iter().filter(|it| it.reachable.contains(&name)).count();
        let belongs_here =
            here.all.contains(&name) && !listed.contains_key(&name) && (here.reachable.contains(&name) || is_spare());
        let is_complete = || here.reachable.iter().all(|it| listed.contains_key(it) || !to_come.contains_key(it));
        let starts_next = |next: &Blocks| next.all.contains(&name) || is_complete();
        if !belongs_here && !listed.is_empty() && later.first().is_some_and(starts_next) {
            current += 1;
        }
        to_come.entry(name.clone()).and_modify(|count| *count -= 1);
        answers[current].blocks.insert(name, sides.into());
    }
}

impl Answer {
    fn new(blocks: Map<String, Value>) -> Self {
        match (blocks.get("blocks"), blocks.get("definitions")) {
            (Some(Value::Object(inner)), Some(Value::Array(definitions))) => {
                Self { definitions: definitions.clone(), blocks: inner.clone() }
            }
            _ => Self { blocks, definitions: Vec::new() },
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = &str> {
        self.blocks.keys().map(String::as_str)
    }

    pub fn get(&self, block: &str) -> Option<&Value> {
        self.blocks.get(block).or_else(|| self.blocks.get(&format!(".{block}")))
    }

    /// One of the block's lists. A block or a list that is not there has no facts.
    pub fn facts(&self, analysis: Analysis, block: &str, side: Side) -> Vec<Fact> {
        let Some(entry) = self.get(block) else { return Vec::new() };
        let list = match (analysis, side) {
            (_, Side::In) => &entry["in"],
            (_, Side::Out) => &entry["out"],
            (Analysis::Dom, _) if entry.get("idom").is_some() => {
                let ancestors = std::iter::successors(Some(block), |below| self.get(below)?["idom"].as_str());
                return ancestors.take(self.blocks.len()).map(|name| (name.into(), String::new())).collect();
            }
            (Analysis::Idom, _) => entry.get("idom").unwrap_or(entry),
            _ => entry.get("successors").unwrap_or(entry),
        };
        let has_pairs = matches!(analysis, Analysis::Reaching | Analysis::ConstBlocks);
        match list {
            Value::Object(by_variable) => {
                let pairs = by_variable.iter().flat_map(|(name, all)| items(all).iter().map(move |it| (name, it)));
                pairs.map(|(name, detail)| (name.clone(), text(detail))).collect()
            }
            _ if has_pairs => items(list).iter().map(|item| self.pair(item)).collect(),
            _ => items(list).iter().map(|item| (text(item), String::new())).collect(),
        }
    }

    /// `"x@loop"`, `"x: 1"`, `["x", "loop"]` or `{"variable": "x", "block": "loop"}`.
    fn pair(&self, item: &Value) -> Fact {
        let item = item.as_u64().and_then(|number| self.definitions.get(number as usize)).unwrap_or(item);
        let field = |keys: &[&str]| text(keys.iter().find_map(|key| item.get(key)).unwrap_or(&Value::Null));
        match item {
            Value::Array(_) => (text(&item[0]), text(&item[1])),
            Value::Object(_) => (field(&["variable", "var", "name"]), field(&["block", "value"])),
            _ => {
                let text = text(item);
                let (variable, detail) = text.split_once(['@', ':', '=']).unwrap_or((&text, ""));
                (variable.trim_end().into(), detail.strip_prefix(' ').unwrap_or(detail).into())
            }
        }
    }
}

/// A single value stands for a list of one, and `null` for a list of none.
fn items(list: &Value) -> &[Value] {
    match list {
        Value::Array(items) => items,
        Value::Null => &[],
        item => std::slice::from_ref(item),
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
