//! Merges a program with the files that it imports from.
//!
//! Each file has its own names. Linking resolves every name to a definition, keeps all of the first file and whatever
//! it needs of the others, and renames where two files chose the same name. A file occurs once however many import it,
//! so diamonds and cycles need no special care.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::FreshNames;
use crate::syntax::{Code, Error, Function, Name, Program};

/// One file of a program.
pub struct Unit {
    pub program: Program,
    /// For each of `program.imports`, the index of the unit that it names.
    pub imported: Vec<usize>,
    /// Whether its source positions go into the result, rather than only into errors.
    pub keeps_positions: bool,
}

/// An error, and the index of the unit at fault.
pub type LinkError = (usize, Error);

/// One program with no imports, which does what the first unit does.
pub fn link(units: &[Unit]) -> Result<Program, LinkError> {
    let scopes = resolve_names(units)?;
    let root = &units[0].program;
    let mut linker = Linker { units, scopes: &scopes, names: FreshNames::default(), kept: IndexMap::new() };

    // Only the first file says where a run starts, so its `main` is named first and nothing else may take the name.
    let main = Name::from("main");
    if let Some(&entry) = scopes[0].get("main") {
        linker.keep(entry, &main);
    }
    linker.names.reserve(&main);
    let imported = root.imports.iter().flat_map(|import| &import.functions).map(|function| function.local_name());
    for name in root.functions.iter().map(|function| &function.name).chain(imported) {
        linker.keep(scopes[0][name.as_str()], name);
    }

    let mut linked = Vec::new();
    while let Some((&definition, _)) = linker.kept.get_index(linked.len()) {
        linked.push((definition, linker.renamed(definition)?));
    }
    linked.sort_by_key(|(definition, _)| *definition);
    let functions = linked.into_iter().map(|(_, function)| function).collect();
    Ok(Program { functions, imports: Vec::new(), extra: root.extra.clone() })
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Definition {
    unit: usize,
    index: usize,
}

/// What each function name means in one unit.
type Scope<'a> = FxHashMap<&'a str, Definition>;

/// A function name as one unit sees it.
type Symbol<'a> = (usize, &'a str);

fn resolve_names(units: &[Unit]) -> Result<Vec<Scope<'_>>, LinkError> {
    let mut scopes = vec![Scope::default(); units.len()];
    // What each imported name stands for, and the path that the import gives.
    let mut imports = IndexMap::<Symbol, (Symbol, &str)>::new();
    for (unit, Unit { program, imported, .. }) in units.iter().enumerate() {
        for (index, function) in program.functions.iter().enumerate() {
            if scopes[unit].insert(&function.name, Definition { unit, index }).is_some() {
                return Err((unit, Error::in_function(format!("@{} is defined twice", function.name), function)));
            }
        }
        for (import, &from) in program.imports.iter().zip(imported) {
            for function in &import.functions {
                let (local, path) = (function.local_name().as_str(), import.path.as_str());
                if scopes[unit].contains_key(local)
                    || imports.insert((unit, local), ((from, &function.name), path)).is_some()
                {
                    let message =
                        format!("the name @{local} is taken; import it from {path:?} under another, with `as`");
                    return Err((unit, Error::new(message)));
                }
            }
        }
    }
    // A file may pass on a function that it imports itself, so an import is followed until it meets a definition.
    for &start in imports.keys() {
        let (mut chain, mut symbol) = (FxHashSet::default(), start);
        let definition = loop {
            if let Some(&definition) = scopes[symbol.0].get(symbol.1) {
                break definition;
            }
            let (next @ (from, name), path) = imports[&symbol];
            if !chain.insert(symbol) {
                let message = format!("@{name} is imported from {path:?} in a circle, and no file defines it");
                return Err((symbol.0, Error::new(message)));
            }
            if !scopes[from].contains_key(name) && !imports.contains_key(&next) {
                return Err((symbol.0, Error::new(format!("{path:?} has no function @{name} to import"))));
            }
            symbol = next;
        };
        for (unit, name) in chain {
            scopes[unit].insert(name, definition);
        }
    }
    Ok(scopes)
}

struct Linker<'a> {
    units: &'a [Unit],
    scopes: &'a [Scope<'a>],
    names: FreshNames,
    /// The functions of the result, with their names in it.
    kept: IndexMap<Definition, Name>,
}

impl<'a> Linker<'a> {
    fn function(&self, Definition { unit, index }: Definition) -> &'a Function {
        &self.units[unit].program.functions[index]
    }

    /// The function's name in the result, which is `wanted` or a version of it unless it has one already.
    fn keep(&mut self, definition: Definition, wanted: &Name) -> Name {
        self.kept.entry(definition).or_insert_with(|| self.names.fresh(wanted)).clone()
    }

    /// A copy of the function in the names of the result. Whatever it calls is kept too.
    fn renamed(&mut self, definition: Definition) -> Result<Function, LinkError> {
        let source = self.function(definition);
        let mut function = Function { name: self.kept[&definition].clone(), ..source.clone() };
        for (index, code) in function.instrs.iter_mut().enumerate() {
            let Code::Instruction(instruction) = code else { continue };
            for name in &mut instruction.funcs {
                match self.scopes[definition.unit].get(name.as_str()) {
                    Some(&callee) => *name = self.keep(callee, &self.function(callee).name),
                    // Left as it is, the call could reach another file's function of that name.
                    None if instruction.op == "call" => {
                        let message = format!("@{name} is neither defined nor imported");
                        return Err((definition.unit, Error::at_instruction(message, source, index)));
                    }
                    None => {}
                }
            }
        }
        if !self.units[definition.unit].keeps_positions {
            function.clear_positions();
        }
        Ok(function)
    }
}
