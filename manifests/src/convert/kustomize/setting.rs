//! Values in kustomize's files, each of which knows where it is written.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crdsmith_compiler::load::{self, KnownKinds};
use crdsmith_compiler::{Diagnostic, Place};
use crdsmith_engine::Pointer;
use serde_json::Value;

use crate::objects::ValueDocument;

/// The YAML or JSON of a file, or of a string within another text, such as an inline patch.
pub(super) struct YamlText {
    /// A text has a higher number than the one that it is within.
    pub number: usize,
    /// The real path of the file that it is or is in.
    pub file: PathBuf,
    /// The string that it is, if it is no file.
    pub within: Option<Setting>,
    pub content: String,
    pub documents: Vec<ValueDocument>,
}

impl YamlText {
    /// The root of each document.
    pub fn roots(self: &Rc<Self>) -> Vec<Setting> {
        let root =
            |document| Setting { text: Rc::clone(self), document, pointer: Pointer::default() };
        (0..self.documents.len()).map(root).collect()
    }

    /// The same, with the items of each `List` in its place.
    pub fn objects(self: &Rc<Self>) -> Vec<Setting> {
        fn opened(setting: Setting) -> Vec<Setting> {
            let is_list = setting.get("kind").str().ends_with("List");
            let list = if is_list { setting.get("items") } else { setting.clone() };
            match list.value().is_array() {
                true => list.children().into_iter().flat_map(opened).collect(),
                false => vec![setting],
            }
        }
        self.roots().into_iter().flat_map(opened).collect()
    }
}

/// One value of a text. It need not be written, and is then null.
#[derive(Clone)]
pub(super) struct Setting {
    pub text: Rc<YamlText>,
    pub document: usize,
    pub pointer: Pointer,
}

/// What tells one setting from all others.
pub(super) type SettingId = (usize, usize, Pointer);

impl Setting {
    pub fn id(&self) -> SettingId {
        (self.text.number, self.document, self.pointer.clone())
    }

    pub fn value(&self) -> &Value {
        self.pointer.get(&self.text.documents[self.document].value).unwrap_or(&Value::Null)
    }

    /// The string, or else an empty one, which is what kustomize takes for unset.
    pub fn str(&self) -> &str {
        self.value().as_str().unwrap_or_default()
    }

    pub fn is_set(&self) -> bool {
        !self.value().is_null()
    }

    /// A field. kustomize reads its keys in any case, and its own manual has `fieldpath` and `fieldPath`.
    pub fn get(&self, key: &str) -> Self {
        let mut keys = self.value().as_object().into_iter().flat_map(|fields| fields.keys());
        let key = keys.find(|it| it.eq_ignore_ascii_case(key)).map_or(key, String::as_str);
        Self { pointer: self.pointer.key(key), ..self.clone() }
    }

    /// The items of a list, or the values of a map.
    pub fn children(&self) -> Vec<Self> {
        let at = |pointer| Self { pointer, ..self.clone() };
        match self.value() {
            Value::Array(items) => (0..items.len()).map(|it| at(self.pointer.index(it))).collect(),
            Value::Object(fields) => fields.keys().map(|key| at(self.pointer.key(key))).collect(),
            _ => Vec::new(),
        }
    }

    /// Within a string, that is the place of the string. The line is not quoted, since a patch may
    /// set a password and never name its kind.
    pub fn place(&self) -> Place {
        match &self.text.within {
            Some(string) => string.place(),
            None => self.text.documents[self.document].place(&self.pointer).unquoted(),
        }
    }
}

/// Reads each text once.
pub(super) struct TextCache<'r> {
    pub known_kinds: &'r KnownKinds,
    /// What messages call each input, by its real path.
    names: &'r HashMap<PathBuf, PathBuf>,
    files: HashMap<PathBuf, Option<Rc<YamlText>>>,
    strings: HashMap<SettingId, Option<Rc<YamlText>>>,
    count: usize,
    /// The error of each input that holds settings and does not parse.
    pub unparsed: Vec<Diagnostic>,
}

impl<'r> TextCache<'r> {
    pub fn new(known_kinds: &'r KnownKinds, names: &'r HashMap<PathBuf, PathBuf>) -> Self {
        Self {
            known_kinds,
            names,
            files: HashMap::new(),
            strings: HashMap::new(),
            count: 0,
            unparsed: Vec::new(),
        }
    }

    /// Returns nothing if the file cannot be read or parsed, on which kustomize fails too.
    pub fn file(&mut self, path: &Path) -> Option<Rc<YamlText>> {
        let real = path.canonicalize().ok()?;
        if !self.files.contains_key(&real) {
            let is_input = self.is_input(&real);
            let text = self
                .read(&real)
                .map_err(|error| self.unparsed.extend(error.filter(|_| is_input)))
                .ok();
            self.files.insert(real.clone(), text);
        }
        self.files[&real].clone()
    }

    /// The same for a file of objects, of which a repository may have too many to keep.
    pub fn file_once(&mut self, path: &Path) -> Option<Rc<YamlText>> {
        self.read(&path.canonicalize().ok()?).ok()
    }

    /// The text that a string holds.
    pub fn string(&mut self, string: &Setting) -> Option<Rc<YamlText>> {
        if !self.strings.contains_key(&string.id()) {
            let content = string.value().as_str()?.to_owned();
            let text = self.parse(string.text.file.clone(), Some(string.clone()), content).ok();
            self.strings.insert(string.id(), text);
        }
        self.strings[&string.id()].clone()
    }

    /// Whether the file with this real path is among the inputs.
    pub fn is_input(&self, real: &Path) -> bool {
        self.names.contains_key(real)
    }

    /// What messages call a file.
    pub fn name(&self, real: &Path) -> String {
        self.names.get(real).cloned().unwrap_or_else(|| shown(real)).display().to_string()
    }

    fn read(&mut self, real: &Path) -> Result<Rc<YamlText>, Option<Diagnostic>> {
        // A folder has no text, and a pipe or a device may have no end.
        let content = if real.is_file() { load::read_text(real)? } else { return Err(None) };
        self.parse(real.to_owned(), None, content)
    }

    fn parse(
        &mut self,
        file: PathBuf,
        within: Option<Setting>,
        content: String,
    ) -> Result<Rc<YamlText>, Option<Diagnostic>> {
        let documents = ValueDocument::all(&self.name(&file), &content, self.known_kinds)?;
        self.count += 1;
        Ok(Rc::new(YamlText { number: self.count, file, within, content, documents }))
    }
}

/// A real path as it counts from the current folder.
pub(super) fn shown(real: &Path) -> PathBuf {
    let relative = env::current_dir().ok().and_then(|here| pathdiff::diff_paths(real, here));
    relative.unwrap_or_else(|| real.to_owned())
}
