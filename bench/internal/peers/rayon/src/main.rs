//! The benchmark's jobs on Rayon. peer.go describes the protocol.

use rayon::prelude::*;
use std::hint::black_box;
use std::io::{stdin, BufRead};
use std::time::Instant;

fn fib(n: u64) -> u64 {
    if n < 2 {
        return n;
    }
    let (a, b) = rayon::join(|| fib(n - 1), || fib(n - 2));
    a + b
}

struct Node {
    value: u64,
    left: Option<Box<Node>>,
    right: Option<Box<Node>>,
}

/// Builds a full tree whose values count up from `first`, in preorder.
fn tree(levels: u64, first: u64) -> Box<Node> {
    let mut node = Box::new(Node { value: first, left: None, right: None });
    if levels > 1 {
        node.left = Some(tree(levels - 1, first + 1));
        node.right = Some(tree(levels - 1, first + (1 << (levels - 1))));
    }
    node
}

fn sum(node: &Node) -> u64 {
    match (&node.left, &node.right) {
        (Some(left), Some(right)) => {
            let (a, b) = rayon::join(|| sum(left), || sum(right));
            node.value + a + b
        }
        _ => node.value,
    }
}

/// Bit masks over the next row: the empty columns, the squares attacked along
/// each diagonal, and the squares still to try.
#[derive(Clone, Copy)]
struct Board {
    empty: u32,
    left: u32,
    right: u32,
    tries: u32,
}

fn queens(mut b: Board) -> u64 {
    while b.tries != 0 {
        let first = b.tries & b.tries.wrapping_neg();
        if first != b.tries {
            let (x, y) = rayon::join(
                || queens(Board { tries: first, ..b }),
                || queens(Board { tries: b.tries ^ first, ..b }),
            );
            return x + y;
        }
        let (empty, left, right) = (b.empty ^ first, (b.left | first) << 1, (b.right | first) >> 1);
        b = Board { empty, left, right, tries: empty & !(left | right) };
    }
    (b.empty == 0) as u64
}

fn splitmix64(i: u64) -> u64 {
    let z = i.wrapping_mul(0x9e3779b97f4a7c15);
    let z = (z ^ z >> 30).wrapping_mul(0xbf58476d1ce4e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d049bb133111eb);
    z ^ z >> 31
}

fn timed<T>(job: impl FnOnce() -> T) -> (u128, T) {
    let start = Instant::now();
    let result = black_box(job());
    (start.elapsed().as_nanos(), result)
}

fn serve(round: impl Fn() -> (u128, u64)) {
    for _ in stdin().lock().lines() {
        let (ns, result) = round();
        println!("{ns} {result}");
    }
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    if args[1] == "version" {
        let mut lock = include_str!("../Cargo.lock").lines().skip_while(|l| *l != r#"name = "rayon""#);
        println!("Rayon {}", lock.nth(1).and_then(|l| l.split('"').nth(1)).expect("rayon in Cargo.lock"));
        return;
    }
    let size: u64 = args[2].parse().expect("size");
    let workers = args[3].parse().expect("workers");
    let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).build().expect("pool");
    match args[1].as_str() {
        "fib" => serve(|| timed(|| pool.install(|| fib(black_box(size))))),
        "tree" => {
            let root = tree(size, 1);
            serve(|| timed(|| pool.install(|| sum(&root))))
        }
        "queens" => {
            let all = (1 << size) - 1;
            serve(|| timed(|| pool.install(|| queens(Board { empty: all, left: 0, right: 0, tries: all }))))
        }
        "sort" => {
            let input: Vec<u64> = (1..=size).map(splitmix64).collect();
            serve(|| {
                let mut v = input.clone();
                let (ns, ()) = timed(|| pool.install(|| v.par_sort_unstable()));
                (ns, v.iter().zip(1u64..).fold(0u64, |sum, (x, i)| sum.wrapping_add(x.wrapping_mul(i))))
            })
        }
        job => panic!("unknown job {job}"),
    }
}
