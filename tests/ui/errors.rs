use crdsmith_macros::generate;

generate!();
generate!("good.yaml", "missing.yaml");
generate!("good.yaml", "bad");
generate!(good.yaml);
generate!("good.yaml", config = "bad.toml");
generate!("good.yaml", derive = ["Eq"]);
generate!("good.yaml", derives = [Eq]);
generate!("good.yaml", include = "Widget");
generate!("good.yaml", include = ["Widget", "Wigdet"]);
generate!("good.yaml", override = [{ kind = "Widget", path = "spec.sise", field_name = "a" }]);
generate!("good.yaml", out = "src");
generate!("good.yaml", override = [{ kind = "Widget", kind = "Gadget" }]);
generate!("good.yaml", override = [{ path = "spec" }]);
