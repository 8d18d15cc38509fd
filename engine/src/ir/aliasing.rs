//! What alias scopes and type-based alias analysis promise about two accesses.

use super::{Metadata, Nodes};

/// How many types a chain of fields and parents may have. It stops a cycle.
const MAX_CHAIN: usize = 256;

/// The `!tbaa`, `!alias.scope` and `!noalias` of one access. Nodes are known by their numbers,
/// so only accesses of one function can be compared.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Aliasing {
    tag: Option<Tag>,
    scopes: Vec<Scope>,
    excluded: Vec<Scope>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Scope {
    node: u32,
    domain: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Tag {
    /// The base type, then each type that the access lies within, up to the root. Each has the access's offset in it.
    path: Vec<(u32, i128)>,
    /// The type of the access, then its parents up to the root.
    ancestors: Vec<u32>,
}

impl Aliasing {
    /// A node that cannot be read promises nothing.
    pub fn new(
        nodes: &impl Nodes,
        tbaa: Option<&Metadata>,
        scopes: Option<&Metadata>,
        noalias: Option<&Metadata>,
    ) -> Aliasing {
        let scope = |scope: &Metadata| {
            Some(Scope { node: scope.reference()?, domain: nodes.operands(scope)?.get(1)?.reference()? })
        };
        let list = |list: Option<&Metadata>| nodes.operands(list?)?.iter().map(scope).collect::<Option<Vec<_>>>();
        Aliasing {
            tag: tbaa.and_then(|tag| Tag::new(nodes, tag)),
            scopes: list(scopes).unwrap_or_default(),
            excluded: list(noalias).unwrap_or_default(),
        }
    }

    /// Whether LLVM may take the two accesses to touch no byte in common.
    pub fn is_disjoint(&self, other: &Aliasing) -> bool {
        self.excludes(other)
            || other.excludes(self)
            || self.tag.as_ref().zip(other.tag.as_ref()).is_some_and(|(a, b)| !a.may_alias(b))
    }

    /// Whether there is a domain in which `other` has scopes, and all of them are in our `!noalias`.
    fn excludes(&self, other: &Aliasing) -> bool {
        other.scopes.iter().any(|first| {
            other.scopes.iter().filter(|scope| scope.domain == first.domain).all(|scope| self.excluded.contains(scope))
        })
    }
}

impl Tag {
    fn new(nodes: &impl Nodes, tag: &Metadata) -> Option<Tag> {
        let [base, access, offset, ..] = nodes.operands(tag)? else { return None };
        let ancestors = path(nodes, access.reference()?, 0)?.into_iter().map(|step| step.0).collect();
        Some(Tag { path: path(nodes, base.reference()?, offset.int()?)?, ancestors })
    }

    fn may_alias(&self, other: &Tag) -> bool {
        // Types under different roots belong to different languages, which say nothing of each other.
        let Some(&common) = self.ancestors.iter().find(|ty| other.ancestors.contains(ty)) else { return true };
        self.may_hold(other, common).or_else(|| other.may_hold(self, common)).unwrap_or(false)
    }

    /// If `inner`'s base type can lie within what this tag accesses, whether the two can overlap.
    fn may_hold(&self, inner: &Tag, common: u32) -> Option<bool> {
        let (access, (inner_base, inner_offset)) = (self.ancestors[0], inner.path[0]);
        if access == self.path[0].0 && access == common {
            return Some(true);
        }
        let &(ty, offset) = self.path.iter().find(|step| step.0 == inner_base)?;
        Some(offset == inner_offset || ty == access || inner_base == inner.ancestors[0])
    }
}

/// Goes from a type to its field at `offset`, and on to the root. A scalar's only field is its parent.
fn path(nodes: &impl Nodes, mut ty: u32, mut offset: i128) -> Option<Vec<(u32, i128)>> {
    let mut steps = Vec::new();
    while steps.len() < MAX_CHAIN {
        steps.push((ty, offset));
        // The format of `-new-struct-path-tbaa` starts with a node instead of a name, and is not read.
        let [Metadata::String(_), fields @ ..] = nodes.tuple(ty)? else { return None };
        let start = |field: &[Metadata]| field.get(1).and_then(Metadata::int).unwrap_or(0);
        let Some(field) = fields.chunks(2).rfind(|field| start(field) <= offset) else { return Some(steps) };
        (ty, offset) = (field[0].reference()?, offset.checked_sub(start(field))?);
    }
    None
}
