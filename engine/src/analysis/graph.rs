//! Immediate dominators of a plain graph, by the Semi-NCA algorithm.

use cranelift_entity::{EntityRef, entity_impl};

use super::groups::Groups;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Node(u32);
entity_impl!(Node, "node");

impl Node {
    pub const ROOT: Node = Node(0);
}

const UNSEEN: u32 = u32::MAX;

/// Each node that the root reaches, other than the root, with its immediate dominator.
/// A node comes after its dominators. All nodes are below `count`.
pub(super) fn immediate_dominators(count: usize, edges: &[(Node, Node)]) -> Vec<(Node, Node)> {
    // From here on, a node is known by its place in a depth-first search.
    let successors = Groups::new(edges);
    let mut places = vec![UNSEEN; count];
    let (mut nodes, mut parents) = (Vec::with_capacity(count), Vec::with_capacity(count));
    let mut reversed = Vec::with_capacity(edges.len());
    let mut stack = vec![(Node::ROOT, 0)];
    while let Some((node, from)) = stack.pop() {
        if places[node.index()] == UNSEEN {
            let place = nodes.len() as u32;
            places[node.index()] = place;
            nodes.push(node);
            parents.push(from);
            stack.extend(successors[node].iter().map(|&next| (next, place)));
        }
        reversed.push((node, from));
    }
    let predecessors = Groups::new(&reversed);

    let mut forest = Forest { links: parents.iter().map(|&parent| (parent, UNSEEN)).collect(), path: Vec::new() };
    let mut semis = vec![0; nodes.len()];
    for place in (1..nodes.len() as u32).rev() {
        let candidates = predecessors[nodes[place as usize]].iter().map(|&from| forest.least_semi(from, place));
        let semi = candidates.min().unwrap_or(0);
        semis[place as usize] = semi;
        forest.links[place as usize].1 = semi;
    }

    let mut dominators = parents;
    for place in 1..nodes.len() {
        while dominators[place] > semis[place] {
            dominators[place] = dominators[dominators[place] as usize];
        }
    }
    nodes.iter().zip(dominators).skip(1).map(|(&node, dominator)| (node, nodes[dominator as usize])).collect()
}

/// The search tree, with its paths compressed.
struct Forest {
    /// An ancestor, and the least semidominator on the way up to it.
    links: Vec<(u32, u32)>,
    path: Vec<u32>,
}

impl Forest {
    /// The semidominator that an edge from `from` offers to `current`. Places above `current` are done.
    fn least_semi(&mut self, from: u32, current: u32) -> u32 {
        if from <= current {
            return from;
        }
        let mut top = from;
        while self.links[top as usize].0 > current {
            self.path.push(top);
            top = self.links[top as usize].0;
        }
        let (ancestor, mut least) = self.links[top as usize];
        while let Some(place) = self.path.pop() {
            least = least.min(self.links[place as usize].1);
            self.links[place as usize] = (ancestor, least);
        }
        least
    }
}
