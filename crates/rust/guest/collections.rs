//! Sequences, tuples, sets, maps and options.

use crate::{Data, Decoder, Encoder, Layout, Type, collection, standing_for};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::vec::IntoIter;

impl<T: Data> Data for Vec<T> {
    fn describe() -> Type {
        T::describe_sequence(None)
    }

    fn decode(input: &mut Decoder) -> Self {
        T::decode_sequence(input)
    }

    fn encode(&self, output: &mut Encoder) {
        T::encode_sequence(self, output);
    }
}

impl<T: Data, const LENGTH: usize> Data for [T; LENGTH] {
    fn describe() -> Type {
        T::describe_sequence(Some(LENGTH))
    }

    fn decode(input: &mut Decoder) -> Self {
        let items = T::decode_sequence(input).try_into().ok();
        input.accept(items)
    }

    fn encode(&self, output: &mut Encoder) {
        T::encode_sequence(self, output);
    }
}

standing_for!([T: Data] VecDeque<T>, Vec<T>, Self::from, |items, output| output.list(items.iter()));
standing_for!(
    [T: Data] LinkedList<T>, Vec<T>, Self::from_iter,
    |items, output| output.list(items.iter())
);
standing_for!(
    [T: Data] IntoIter<T>, Vec<T>, Vec::into_iter,
    |items, output| output.list(items.as_slice().iter())
);
standing_for!([T: Data + Ord] BinaryHeap<T>, Vec<T>, Self::from, |items, output| {
    output.list(BinaryHeap::from_iter(items).into_sorted_vec().into_iter())
});

collection!([T: Data + Ord] BTreeSet<T>, ordered set of T);
collection!([K: Data + Ord, V: Data] BTreeMap<K, V>, ordered map of K V);
collection!([T: Data + Hash + Eq, S: BuildHasher + Default] HashSet<T, S>, sorted set of T);
collection!(
    [K: Data + Hash + Eq, V: Data, S: BuildHasher + Default] HashMap<K, V, S>,
    sorted map of K V
);

impl<T: Data> Data for Option<T> {
    fn describe() -> Type {
        Type::Option(T::describe)
    }

    fn decode(input: &mut Decoder) -> Self {
        input.is_some().then(|| T::decode(input))
    }

    fn encode(&self, output: &mut Encoder) {
        let Some(content) = self else {
            return output.null();
        };
        let start = output.open_some();
        content.encode(output);
        output.close_some(start);
    }
}

/// Implements `Data` for the tuple of all these types, and for each shorter one.
macro_rules! tuples {
    () => {};
    ($first:ident $first_item:ident $($type:ident $item:ident)*) => {
        tuples!($($type $item)*);
        tuples!(one: $first $first_item $($type $item)*);
    };
    (one: $($type:ident $item:ident)*) => {
        impl<$($type: Data),*> Data for ($($type,)*) {
            fn describe() -> Type {
                Type::Tuple(const { &[$($type::describe),*] })
            }

            fn decode(input: &mut Decoder) -> Self {
                input.fields(Layout::Tuple, [$(stringify!($type)),*].len());
                ($($type::decode(input),)*)
            }

            fn encode(&self, output: &mut Encoder) {
                let ($($item,)*) = self;
                output.open(false, "", Layout::Tuple, [$(stringify!($type)),*].len());
                $($item.encode(output);)*
                output.close(false, Layout::Tuple);
            }
        }
    };
}

tuples!(A a B b C c D d E e F f G g H h I i J j K k L l M m N n O o P p);
