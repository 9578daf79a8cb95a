//! Public names depend on their own path alone, whichever position holds the definition.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_tests::crd::{crd, file, generate, object};
use serde_json::{Value, json};
use syn::{Item, UseTree};

type Path = Vec<String>;

/// The items of generated code, by absolute path.
#[derive(Default)]
struct Items {
    /// A struct's fields or an enum's variants.
    types: BTreeMap<Path, Vec<String>>,
    modules: BTreeSet<Path>,
    aliases: BTreeMap<Path, Path>,
}

fn child(module: &[String], name: impl ToString) -> Path {
    [module, &[name.to_string()]].concat()
}

fn follow(module: &[String], step: &syn::Ident) -> Path {
    match step.to_string().as_str() {
        "crate" => Vec::new(),
        "self" => module.to_vec(),
        "super" => module[..module.len() - 1].to_vec(),
        name => child(module, name),
    }
}

impl Items {
    fn add(&mut self, module: &[String], items: &[Item]) {
        self.modules.insert(module.to_vec());
        for item in items {
            match item {
                Item::Struct(item) => {
                    let fields = item.fields.iter().flat_map(|field| &field.ident);
                    self.types.insert(
                        child(module, &item.ident),
                        fields.map(ToString::to_string).collect(),
                    );
                }
                Item::Enum(item) => {
                    let variants = item.variants.iter().map(|variant| variant.ident.to_string());
                    self.types.insert(child(module, &item.ident), variants.collect());
                }
                Item::Type(item) => {
                    let syn::Type::Path(target) = &*item.ty else { panic!("an alias is a path") };
                    let target = target
                        .path
                        .segments
                        .iter()
                        .fold(module.to_vec(), |at, step| follow(&at, &step.ident));
                    self.aliases.insert(child(module, &item.ident), target);
                }
                Item::Use(item) if matches!(item.vis, syn::Visibility::Public(_)) => {
                    self.add_use(module, module, &item.tree)
                }
                Item::Mod(syn::ItemMod { ident, content: Some((_, items)), .. }) => {
                    self.add(&child(module, ident), items)
                }
                _ => {}
            }
        }
    }

    fn add_use(&mut self, module: &[String], at: &[String], tree: &UseTree) {
        match tree {
            UseTree::Path(step) => self.add_use(module, &follow(at, &step.ident), &step.tree),
            UseTree::Group(group) => {
                group.items.iter().for_each(|tree| self.add_use(module, at, tree))
            }
            UseTree::Name(name) => {
                drop(self.aliases.insert(child(module, &name.ident), child(at, &name.ident)))
            }
            UseTree::Rename(name) => {
                drop(self.aliases.insert(child(module, &name.rename), child(at, &name.ident)))
            }
            UseTree::Glob(_) => {}
        }
    }

    /// Adds every path that a user can write below `spelt`, which stands for `real`.
    fn reach(&self, spelt: &str, real: &Path, reached: &mut BTreeSet<String>) {
        if let Some(target) = self.aliases.get(real) {
            return self.reach(spelt, target, reached);
        }
        reached.extend(
            self.types.get(real).into_iter().flatten().map(|member| format!("{spelt}.{member}")),
        );
        let all = self.types.keys().chain(&self.modules).chain(self.aliases.keys());
        for path in all.filter(|path| path.split_last().is_some_and(|(_, parent)| parent == real)) {
            self.reach(&format!("{spelt}::{}", path[real.len()]), path, reached);
        }
    }
}

/// Every public type, once for each of its members.
fn public_names(crds: &[Value]) -> BTreeSet<String> {
    let mut items = Items::default();
    let generated = generate(crds, "runtime = 'crate'").unwrap();
    for (path, text) in generated.files() {
        let Some(module) = path.strip_prefix("src/").and_then(|path| path.strip_suffix(".rs"))
        else {
            continue;
        };
        let module: Path =
            module.split('/').filter(|part| *part != "mod").map(str::to_owned).collect();
        if module[0] != "tables" && module[0] != "lib" {
            items.add(&module, &syn::parse_file(text).unwrap().items);
        }
    }
    let mut reached = BTreeSet::new();
    items.reach("", &Vec::new(), &mut reached);
    reached
}

fn secret() -> Value {
    object(
        json!({ "key": { "type": "string" }, "mode": { "type": "string", "enum": ["Read", "Write"] } }),
    )
}

fn with_spec(kind: &str, properties: Value) -> Value {
    crd(kind, object(json!({ "spec": object(properties) })))
}

#[track_caller]
fn assert_only_adds(before: &[Value], after: &[Value]) {
    let (before, after) = (public_names(before), public_names(after));
    assert_eq!(Vec::from_iter(before.difference(&after)), Vec::<&String>::new());
    assert!(after.len() > before.len());
}

#[test]
fn adding_a_field_renames_nothing() {
    let nested = json!({ "deck": object(json!({ "plan": secret() })) });
    let flat = json!({ "deckPlan": object(json!({ "url": { "type": "string" } })) });
    let mut both = nested.clone();
    both["deckPlan"] = flat["deckPlan"].clone();
    // This one takes over the definition that `deck.plan` had.
    both["access"] = secret();
    assert!(
        public_names(&[with_spec("Ferry", nested.clone())])
            .contains("::example_com::v1::ferry::spec::deck::plan::Mode.Read")
    );
    for before in [nested, flat] {
        assert_only_adds(&[with_spec("Ferry", before)], &[with_spec("Ferry", both.clone())]);
    }
}

#[test]
fn adding_a_version_renames_nothing() {
    let before = with_spec("Ferry", json!({ "reader": secret(), "writer": secret() }));
    let mut after = before.clone();
    let mut newer = after["spec"]["versions"][0].clone();
    (newer["name"], newer["storage"]) = ("v2".into(), false.into());
    after["spec"]["versions"].as_array_mut().unwrap().push(newer);
    assert_only_adds(&[before], &[after]);
}

#[test]
fn adding_a_crd_renames_nothing() {
    let ferry = with_spec("Ferry", json!({ "reader": secret() }));
    let mut elsewhere = ferry.clone();
    elsewhere["spec"]["group"] = "a.example.com".into();
    for added in [
        with_spec("Barge", json!({ "lock": secret() })),
        with_spec("FerryReader", json!({})),
        elsewhere,
    ] {
        assert_only_adds(std::slice::from_ref(&ferry), &[ferry.clone(), added]);
    }
}

#[test]
fn a_shape_is_shared_only_where_its_field_docs_are_true() {
    let mut described = secret();
    described["properties"]["key"]["description"] = "For writing.".into();
    let vault =
        with_spec("Vault", json!({ "backup": secret(), "reader": secret(), "writer": described }));
    let generated = generate(&[vault], "").unwrap();
    let code = file(&generated, "src/example_com/v1/vault.rs");
    for item in [
        "pub use crate::shared::vault::BackupOrReader as Backup;",
        "pub use crate::shared::vault::BackupOrReader as Reader;",
        "pub struct Writer",
        "pub use crate::shared::vault::Mode;",
    ] {
        assert!(code.contains(item), "no {item} in {code}");
    }
}
