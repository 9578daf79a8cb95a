//! Finds the fields outside `status` that conversion carries although no rule says so.
//!
//! A carried field is lost to nobody, but a program that reads the other version does not see it.
//! That matters where the program is the controller: it reads the storage version today, and the
//! newest version next. A user then writes a setting that is accepted and never acted on.

use crdsmith_engine::path::{self, Step};

use super::suggestion::{Proposal, ProposedAction};
use super::{KindPlan, LinkPlan, RuleAction, SchemaPath, both_sides};
use crate::Diagnostics;

impl<'a> KindPlan<'a> {
    /// Warns of each such field that the storage version or a newer one lacks, with the rule that accepts them.
    pub fn warn_of_unseen(&self, diagnostics: &mut Diagnostics) {
        let links = self.links.iter().filter(|link| link.is_in_use);
        for (link, side) in both_sides(links) {
            let (own, other) = (link.versions[side], link.versions[1 - side]);
            // Versions are in the order of their priority, so the newer has the lower index.
            let leads_to_storage = self.beyond_link(link, 1 - side).any(|version| version.storage);
            let fields = self.carried_by_default(link, side);
            if fields.is_empty() || other > own && !leads_to_storage {
                continue;
            }
            let versions = link.versions.map(|index| self.versions[index]);
            let mut rule = Proposal::new(self.crd, versions, [None; 2], ProposedAction::Carry);
            fields.iter().for_each(|path| rule.add_path(side, path));
            let names = Vec::from_iter(fields.iter().map(|path| format!("`{}`", path::text(path))));
            let (own, other) = (self.versions[own], self.versions[other]);
            let warning = own.origin.warning(format!(
                "programs that read {} in {}{} will not see these fields of {}: {}",
                self.crd.kind,
                other.name,
                if other.storage { ", the storage version," } else { "" },
                own.name,
                names.join(", "),
            ));
            diagnostics.push(warning.help(format!(
                "conversion keeps their values in annotations. If one has a counterpart in {}, add a \
                 rule that moves it there. For the others, add this rule:\n{rule}",
                other.name
            )));
        }
    }

    fn carried_by_default<'l>(
        &self,
        link: &'l LinkPlan<'a>,
        side: usize,
    ) -> Vec<&'l SchemaPath<'a>> {
        let version = &self.versions[link.versions[side]].name;
        let is_decided = |path: &SchemaPath<'a>| {
            let mut rules = link.rules.iter().filter(|rule| !rule.moves());
            rules.any(|rule| {
                rule.fields[side].iter().any(|named| match rule.action {
                    RuleAction::Supply(..) => *path == named.path,
                    _ => path.starts_with(&named.path),
                })
            })
        };
        let is_undecided = |path: &SchemaPath<'a>| {
            link.undecided.iter().any(|it| it.version.name == *version && it.path == *path)
        };
        let outside_status = link.lacking[side].iter().filter(|it| it[0] != Step::Key("status"));
        outside_status.filter(|path| !is_decided(path) && !is_undecided(path)).collect()
    }
}
