//! Reads the macro's arguments, and finds the one that a problem stems from.

use std::path::{Path, PathBuf};

use crdsmith::Place;
use proc_macro::{Delimiter, Literal, Span, TokenStream, TokenTree};

use crate::{Error, options::MacroOptions};

#[derive(Default)]
pub(crate) struct Arguments {
    pub inputs: Vec<PathArgument>,
    pub config: Option<PathArgument>,
    pub options: MacroOptions,
}

pub(crate) struct PathArgument {
    /// Joined to the package's folder.
    pub path: PathBuf,
    span: Span,
}

impl Arguments {
    pub fn parse(tokens: TokenStream, package: &Path) -> Result<Self, Error> {
        let path = |token: &TokenTree| match string(token) {
            Some(path) => Ok(PathArgument { path: package.join(path), span: token.span() }),
            None => Err(Error::new(token.span(), "expected a path in quotes, or `key = value`")),
        };
        let mut arguments = Self::default();
        for tokens in split_at_commas(tokens) {
            if let [input] = &tokens[..] {
                arguments.inputs.push(path(input)?);
                continue;
            }
            let (key, value) = assignment(&tokens)?;
            match (key.to_string().as_str(), value) {
                ("config", _) if arguments.config.is_some() => {
                    return Err(Error::new(key.span(), "`config` is given twice"));
                }
                ("config", _) => arguments.config = Some(path(value)?),
                ("inputs", TokenTree::Group(list)) => {
                    for input in split_at_commas(list.stream()).iter().flatten() {
                        arguments.inputs.push(path(input)?);
                    }
                }
                (name @ ("out" | "name" | "layout" | "runtime"), _) => {
                    let message = format!("`{name}` does not apply to a macro; remove it");
                    return Err(Error::new(key.span(), message));
                }
                _ => arguments.options.add(key, value)?,
            }
        }
        let implied = package.join("crdsmith.toml");
        if arguments.inputs.is_empty() && arguments.config.is_none() && implied.exists() {
            arguments.config = Some(PathArgument { path: implied, span: Span::call_site() });
        }
        Ok(arguments)
    }

    /// The argument that led to `place`. A place within an option is cleared: the span says it all.
    pub fn blame(&self, place: &mut Place) -> Span {
        if let Some(span) = self.options.span_at(place) {
            (place.file, place.line) = (None, None);
            return span;
        }
        let holds_place = |argument: &&PathArgument| {
            place.file.as_ref().is_some_and(|file| Path::new(file).starts_with(&argument.path))
        };
        let named = self.config.iter().chain(&self.inputs).find(holds_place);
        let only_source = match &self.inputs[..] {
            [] => self.config.as_ref(),
            [input] => Some(input),
            _ => None,
        };
        named.or(only_source).map_or_else(Span::call_site, |argument| argument.span)
    }
}

/// The runs of tokens between commas, none of them empty.
pub(crate) fn split_at_commas(tokens: TokenStream) -> Vec<Vec<TokenTree>> {
    let tokens = with_signed_numbers(without_invisible_groups(tokens));
    let runs = tokens.split(|token| matches!(token, TokenTree::Punct(mark) if *mark == ','));
    runs.filter(|run| !run.is_empty()).map(<[_]>::to_vec).collect()
}

/// The compiler gives `-1` as two tokens, and a value must be one.
fn with_signed_numbers(tokens: Vec<TokenTree>) -> Vec<TokenTree> {
    let mut joined = Vec::new();
    for mut token in tokens {
        if let (Some(TokenTree::Punct(sign)), TokenTree::Literal(number)) = (joined.last(), &token)
            && *sign == '-'
            && let Ok(mut negative) = format!("-{number}").parse::<Literal>()
        {
            negative.set_span(number.span());
            token = negative.into();
            joined.pop();
        }
        joined.push(token);
    }
    joined
}

/// A `macro_rules!` macro wraps each fragment that it passes on in such a group.
fn without_invisible_groups(tokens: TokenStream) -> Vec<TokenTree> {
    let open = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
            without_invisible_groups(group.stream())
        }
        token => vec![token],
    };
    tokens.into_iter().flat_map(open).collect()
}

/// The two sides of `key = value`.
pub(crate) fn assignment(tokens: &[TokenTree]) -> Result<(&TokenTree, &TokenTree), Error> {
    match tokens {
        [key, TokenTree::Punct(mark), value] if *mark == '=' => Ok((key, value)),
        [_, TokenTree::Punct(mark), value, ..] if *mark == '=' => {
            Err(Error::new(value.span(), "expected one value, and then a comma"))
        }
        _ => {
            let span = tokens.first().map_or_else(Span::call_site, TokenTree::span);
            Err(Error::new(span, "expected `key = value`, with commas between arguments"))
        }
    }
}

/// The value of a string literal.
pub(crate) fn string(token: &TokenTree) -> Option<String> {
    syn::parse_str::<syn::LitStr>(&token.to_string()).ok().map(|literal| literal.value())
}
