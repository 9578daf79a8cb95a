//! [`Wire`] for the types that come from other crates.

use std::collections::BTreeMap;

use super::{Empty, Entries, List, Map, Slot, View, Wire, Writer, or_null};
use crate::{Object, Value};

macro_rules! leaf {
    ($type:ty, $slot:ident, |$value:ident| $view:expr) => {
        impl Wire for $type {
            #[inline]
            fn blank() -> Self {
                Self::default()
            }

            #[inline]
            fn view(&self) -> View<'_> {
                let $value = self;
                $view
            }

            #[inline]
            fn slot(&mut self) -> Slot<'_> {
                Slot::$slot(self)
            }
        }
    };
}

leaf!(bool, Bool, |value| View::Bool(*value));
leaf!(i64, Integer, |value| View::Integer(*value));
leaf!(String, String, |value| View::Text(value));
leaf!(Object, Object, |value| View::Object(value));

impl Wire for Value {
    #[inline]
    fn blank() -> Self {
        Self::Null
    }

    #[inline]
    fn view(&self) -> View<'_> {
        View::Any(self)
    }

    #[inline]
    fn slot(&mut self) -> Slot<'_> {
        Slot::Any(self)
    }

    #[inline]
    fn set_empty(&mut self, _: Empty) -> bool {
        *self = Self::Null;
        true
    }
}

impl<T: Wire> Wire for Option<T> {
    fn blank() -> Self {
        None
    }

    fn view(&self) -> View<'_> {
        match self {
            Some(value) => value.view(),
            None => View::Absent,
        }
    }

    fn slot(&mut self) -> Slot<'_> {
        // `Option::insert` would be one more function to compile for each type.
        *self = Some(T::blank());
        match self {
            Some(value) => value.slot(),
            None => unreachable!("a value was just stored"),
        }
    }

    fn set_empty(&mut self, _: Empty) -> bool {
        *self = None;
        true
    }
}

impl<T: Wire> Wire for Box<T> {
    fn blank() -> Self {
        Self::new(T::blank())
    }

    fn view(&self) -> View<'_> {
        T::view(self)
    }

    fn slot(&mut self) -> Slot<'_> {
        T::slot(self)
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn blank() -> Self {
        Self::new()
    }

    fn view(&self) -> View<'_> {
        View::List(self)
    }

    fn slot(&mut self) -> Slot<'_> {
        Slot::List(self)
    }
}

impl<T: Wire> List for Vec<T> {
    fn count(&self) -> usize {
        self.len()
    }

    fn item(&self, index: usize) -> View<'_> {
        self.as_slice()[index].view()
    }

    fn keep(&mut self, count: usize) {
        self.truncate(count);
    }

    fn finish(&mut self) {
        self.shrink_to_fit();
    }

    fn push_blank(&mut self) -> &mut dyn Wire {
        // Most lists have one item, and room for four would only be given back.
        if self.is_empty() {
            self.reserve_exact(1);
        }
        self.push(T::blank());
        let last = self.len() - 1;
        &mut self[last]
    }
}

impl<T: Wire> Wire for BTreeMap<String, T> {
    fn blank() -> Self {
        Self::new()
    }

    fn view(&self) -> View<'_> {
        View::Map(self)
    }

    fn slot(&mut self) -> Slot<'_> {
        Slot::Map(self)
    }
}

impl<T: Wire> Entries for BTreeMap<String, T> {
    fn write(&self, out: &mut Writer<'_>) {
        for (key, value) in self {
            or_null::write(out, key, value);
        }
    }
}

impl<T: Wire> Map for BTreeMap<String, T> {
    fn remove(&mut self, key: Option<&str>) {
        match key {
            Some(key) => drop(Self::remove(self, key)),
            None => *self = Self::new(),
        }
    }

    fn entry_or_blank(&mut self, key: &str) -> &mut dyn Wire {
        self.entry(key.to_owned()).or_insert(T::blank())
    }
}
