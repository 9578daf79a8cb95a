//! Versions and settings to the differences between versions, and the steps that bridge them.
//!
//! The versions of a kind form a tree. Two versions are linked where the settings have rules
//! between them, and whatever that leaves apart is linked to the hub.

mod action;
mod compare;
mod functions;
mod links;
mod moves;
mod rule;
mod table;
mod tree;
mod undecided;

use self::tree::Tree;
pub(crate) use self::{
    action::{Action, Function},
    functions::{USER_MODULE, UserFunction},
    links::check_selectors,
    rule::{Path, Rule},
    table::Node,
    tree::Source,
    undecided::UndecidedField,
};
use crate::model::Model;
use crate::schema::{Crd, Version};
use crate::{Diagnostics, Settings, Undecided};

/// The conversions of every generated kind that has several versions.
pub(crate) struct Plan<'a> {
    pub kinds: Vec<KindPlan<'a>>,
}

/// The conversions of one kind.
pub(crate) struct KindPlan<'a> {
    pub crd: &'a Crd,
    /// From the highest priority to the lowest. Everything else refers to them by index.
    pub versions: Vec<&'a Version>,
    pub links: Vec<Link<'a>>,
}

/// Two versions that convert directly. In every pair below, the first is of the first version.
pub(crate) struct Link<'a> {
    pub versions: [usize; 2],
    /// Those inside the most lists and maps come first.
    pub rules: Vec<Rule<'a>>,
    /// Empty under `undecided = "carry"`.
    pub undecided: Vec<UndecidedField<'a>>,
}

impl<'a> Plan<'a> {
    /// The plan of a kind, unless only one of its versions is generated.
    pub fn of(&self, crd: &Crd) -> Option<&KindPlan<'a>> {
        self.kinds.iter().find(|kind| std::ptr::eq(kind.crd, crd))
    }
}

/// Checks the `[conversion]` settings against the schemas.
pub(crate) fn build<'a>(
    crds: &[Crd],
    model: &Model<'a>,
    diagnostics: &mut Diagnostics,
) -> Plan<'a> {
    links::check_selectors(crds, model.settings, diagnostics);
    let several = model.kinds().filter(|kind| kind.resources.len() > 1);
    let kinds = several.map(|kind| {
        let versions = kind.resources.iter().map(|resource| resource.version).collect();
        KindPlan::new(kind.crd, versions, model.settings, diagnostics)
    });
    Plan { kinds: kinds.collect() }
}

impl<'a> KindPlan<'a> {
    /// Plans the conversions between some versions of a CRD.
    pub fn new(
        crd: &'a Crd,
        versions: Vec<&'a Version>,
        settings: &Settings,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut plan = Self { crd, versions, links: Vec::new() };
        for (versions, entries) in links::choose(&plan, settings, diagnostics) {
            let mut link = Link { versions, rules: Vec::new(), undecided: Vec::new() };
            let mut faults = Diagnostics::default();
            link.rules = rule::check_all(&plan, versions, &entries, settings, &mut faults);
            if !faults.has_errors() {
                let translated = plan.tree(versions[0]).translate(&plan, &link, 0);
                let differences = compare::differences(&translated, &plan.tree(versions[1]));
                rule::check_effects(&link.rules, &translated, &differences, &mut faults);
                if settings.conversion.undecided == Undecided::Error {
                    link.undecided = undecided::find(&plan, &link, differences);
                }
            }
            diagnostics.extend(faults);
            plan.links.push(link);
        }
        plan
    }

    /// The fields that need a rule and have none.
    pub fn undecided(&self) -> impl Iterator<Item = &UndecidedField<'a>> {
        self.links.iter().flat_map(|link| &link.undecided)
    }

    /// The fields of other versions for which `versions[index]` has no place, even by a rule:
    /// each as the version that has it, and its path there.
    pub fn lacks(&self, index: usize) -> Vec<(&'a Version, String)> {
        let mut lacking = Vec::new();
        for other in self.others_as(index) {
            let differences = compare::differences(&other, &self.tree(index));
            let retyped = differences.retyped.iter().filter(|pair| !pair.widens);
            let fields = differences.unmatched[0].iter().chain(retyped.map(|pair| &pair.fields[0]));
            lacking.extend(fields.map(|field| {
                (
                    self.versions[field.source.version],
                    crate::settings::path_text(&field.source.path),
                )
            }));
        }
        lacking
    }

    /// Where `versions[index]` differs from any other version.
    pub fn table(&self, index: usize) -> Node {
        table::root(&self.tree(index), &self.others_as(index))
    }

    fn tree(&self, index: usize) -> Tree<'a> {
        Tree::root(index, &self.versions[index].schema)
    }

    /// Every other version, with its fields where the rules put them in `versions[index]`.
    fn others_as(&self, index: usize) -> Vec<Tree<'a>> {
        self.beyond(index, index)
    }

    /// As `others_as`, for the versions that are not reached through `behind`.
    fn beyond(&self, index: usize, behind: usize) -> Vec<Tree<'a>> {
        let mut trees = Vec::new();
        for link in &self.links {
            for side in [0, 1] {
                let neighbour = link.versions[side];
                if link.versions[1 - side] == index && neighbour != behind {
                    let far = self.beyond(neighbour, index);
                    let all = [self.tree(neighbour)].into_iter().chain(far);
                    trees.extend(all.map(|tree| tree.translate(self, link, side)));
                }
            }
        }
        trees
    }
}
