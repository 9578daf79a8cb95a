//! The way from a rule's `self` to a value, by which its size is looked up in the schema.

use std::{cell::RefCell, fmt, rc::Rc};

use super::Declared;

#[derive(Clone, Copy)]
pub(super) enum CelStep<'s> {
    /// A field as the rule spells it, or the variable that a path starts with.
    Field(&'s str),
    /// An item of a list, or a value of a map.
    Element,
    /// A key of a map.
    Key,
    /// A position in a list.
    Index,
}

/// A path as cel-go holds it: a Go slice, which `append` extends in place while it has room.
///
/// So two paths that grow from one can overwrite each other's last steps, and that changes which
/// CRDs are accepted. In `self.a.all(x, x.list.all(y, y == x.name))`, the path of `x` has three
/// steps and room for four. `x.list` takes the fourth and `x.name` overwrites it, before the inner
/// loop asks how long its list is. The server then counts a turn for each byte of the name.
#[derive(Clone, Default)]
pub(super) struct CelPath<'s> {
    /// As long as the slice's capacity, which doubles.
    steps: Option<Rc<RefCell<Vec<CelStep<'s>>>>>,
    length: usize,
}

impl<'s> CelPath<'s> {
    /// `append(self, step)`.
    pub fn then(&self, step: CelStep<'s>) -> Self {
        let length = self.length + 1;
        match &self.steps {
            Some(steps) if length <= steps.borrow().len() => {
                steps.borrow_mut()[self.length] = step;
                Self { steps: Some(Rc::clone(steps)), length }
            }
            _ => self.copy_then(step, length.next_power_of_two()),
        }
    }

    /// The path of a list's items, made without a change to any other: `listElementNode`.
    pub fn of_items(&self) -> Self {
        match self.length {
            0 => Self::default(),
            length => self.copy_then(CelStep::Element, length + 1),
        }
    }

    fn copy_then(&self, step: CelStep<'s>, capacity: usize) -> Self {
        let mut steps = self.to_vec();
        steps.resize(capacity, step);
        Self { steps: Some(Rc::new(RefCell::new(steps))), length: self.length + 1 }
    }

    fn to_vec(&self) -> Vec<CelStep<'s>> {
        self.steps.as_ref().map_or(Vec::new(), |steps| steps.borrow()[..self.length].to_vec())
    }

    /// The node that the path leads to.
    ///
    /// The server takes the first step for `self`, whatever it is. So the items of a list that has
    /// no path, such as the result of `split`, are given the size of `self`.
    pub fn follow<'a>(&self, this: Declared<'a>) -> Option<Declared<'a>> {
        let steps = self.steps.as_ref()?.borrow();
        steps[1..self.length].iter().try_fold(this, |node, step| match step {
            CelStep::Field(name) => node.named(name),
            CelStep::Element => node.element(),
            CelStep::Key => node.key(),
            CelStep::Index => None,
        })
    }
}

impl fmt::Display for CelPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("self")?;
        self.to_vec().iter().skip(1).try_for_each(|step| match step {
            CelStep::Field(name) => write!(f, ".{name}"),
            CelStep::Element | CelStep::Key | CelStep::Index => f.write_str("[*]"),
        })
    }
}
