//! A small kind for the unit tests, written as the generator would write it.

use std::collections::BTreeMap;

use crdsmith_engine::schema::{ListType, Schema, Type};
use crdsmith_engine::validate::Version;
use serde::de::DeserializeOwned;

use crate::client::{ConditionItem, Conditions, ObservedGeneration};
use crate::client::{ScaleSubresource, StatusSubresource};
use crate::wire::{self, Layout};
use crate::{IntOrString, Nullable, Number, ObjectMeta, Timestamp, UnknownFields, Value};

macro_rules! generated_struct {
    ($name:ident, $layout:expr, { $($key:literal => $field:ident: $type:ty,)* }) => {
        #[derive(Clone, PartialEq)]
        pub(crate) struct $name {
            $(pub $field: $type,)*
            pub unknown_fields: UnknownFields,
        }

        crate::private::wire_struct! { $name, "Fixture", $layout; $($key => $field: plain;)* }
    };
}

/// Only what the tests need: the types below say the rest.
static TABLE: Version = Version {
    api_version: "example.com/v1",
    kind: "Pump",
    release: crdsmith_engine::Release::V1_34,
    served: true,
    namespaced: false,
    schema: &Schema {
        is_root: true,
        properties: &[(
            "status",
            &Schema {
                properties: &[(
                    "conditions",
                    &Schema { ty: Type::Array, list_type: ListType::Map(&["type"]), ..Schema::ANY },
                )],
                ..Schema::ANY
            },
        )],
        ..Schema::ANY
    },
    has_status: true,
    has_embedded: false,
    scale: None,
};

generated_struct!(Pump, Layout::required(&[]).root(&TABLE), {
    "metadata" => metadata: ObjectMeta,
    "spec" => spec: Option<Spec>,
    "status" => status: Option<Status>,
});

generated_struct!(Spec, Layout::required(&[]), {
    "flow" => flow: Option<Number>,
    "limits" => limits: Option<BTreeMap<String, i64>>,
    "note" => note: Nullable<String>,
    "replicas" => replicas: Option<i64>,
    "valves" => valves: Option<Vec<Valve>>,
});

generated_struct!(Valve, Layout::required(&["name"]), {
    "name" => name: String,
    "port" => port: Option<IntOrString>,
});

generated_struct!(Status, Layout::required(&[]).open(), {
    "conditions" => conditions: Option<Vec<Condition>>,
    "observedGeneration" => observed_generation: Option<i64>,
});

generated_struct!(Condition, Layout::required(&["status", "type"]), {
    "lastTransitionTime" => last_transition_time: Option<Timestamp>,
    "reason" => reason: Option<String>,
    "status" => status: String,
    "type" => r#type: String,
});

impl k8s_openapi::Resource for Pump {
    const API_VERSION: &'static str = "example.com/v1";
    const GROUP: &'static str = "example.com";
    const KIND: &'static str = "Pump";
    const VERSION: &'static str = "v1";
    const URL_PATH_SEGMENT: &'static str = "pumps";
    type Scope = k8s_openapi::ClusterResourceScope;
}

impl k8s_openapi::Metadata for Pump {
    type Ty = ObjectMeta;

    fn metadata(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn metadata_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

impl kube::core::object::HasStatus for Pump {
    type Status = Status;

    fn status(&self) -> Option<&Status> {
        self.status.as_ref()
    }

    fn status_mut(&mut self) -> &mut Option<Status> {
        &mut self.status
    }
}

impl crate::partial::Part for Pump {
    type Value = Self;
    type Input = Self;
    type Fields<'a> = crate::partial::Entries<'a, crate::partial::Integer>;
}

impl crate::CustomObject for Pump {
    fn table() -> &'static Version<'static> {
        &TABLE
    }
}

impl StatusSubresource for Pump {}

impl ScaleSubresource for Pump {
    const SPEC_REPLICAS_PATH: &'static [&'static str] = &["spec", "replicas"];
    const STATUS_REPLICAS_PATH: &'static [&'static str] = &["status", "pods", "count"];
    const LABEL_SELECTOR_PATH: Option<&'static [&'static str]> = Some(&["status", "selector"]);
}

impl ObservedGeneration for Status {}

impl Conditions for Status {
    const KEY: &'static str = "conditions";
    type Condition = Condition;

    fn conditions(&self) -> &[Condition] {
        self.conditions.as_deref().unwrap_or_default()
    }

    fn conditions_mut(&mut self) -> &mut Vec<Condition> {
        self.conditions.get_or_insert_default()
    }
}

impl ConditionItem for Condition {
    const FIELDS: &'static [&'static str] = &["lastTransitionTime", "reason", "status", "type"];

    fn with_misfits(json: &Value) -> Option<(Self, Vec<crate::Misfit>)> {
        wire::with_misfits(json)
    }
}

/// Reads JSON that must fit.
#[track_caller]
pub(crate) fn read<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).unwrap()
}
