import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RecursiveAction;
import java.util.function.Supplier;

/** The benchmark's jobs on ForkJoinPool. peer.go describes the protocol. */
public final class Peer {
    /** A task whose result is a field, which spares it RecursiveTask's boxing. */
    abstract static class Count extends RecursiveAction {
        long result;

        static long both(Count a, Count b) {
            b.fork();
            a.compute();
            b.join();
            return a.result + b.result;
        }
    }

    static final class Fib extends Count {
        final int n;

        Fib(int n) {
            this.n = n;
        }

        @Override
        protected void compute() {
            result = n < 2 ? n : both(new Fib(n - 1), new Fib(n - 2));
        }
    }

    static final class Node {
        final long value;
        final Node left, right;

        /** Builds a full tree whose values count up from first, in preorder. */
        Node(int levels, long first) {
            value = first;
            left = levels == 1 ? null : new Node(levels - 1, first + 1);
            right = levels == 1 ? null : new Node(levels - 1, first + (1L << (levels - 1)));
        }
    }

    static final class Sum extends Count {
        final Node node;

        Sum(Node node) {
            this.node = node;
        }

        @Override
        protected void compute() {
            result = node.value + (node.left == null ? 0 : both(new Sum(node.left), new Sum(node.right)));
        }
    }

    /**
     * The fields are bit masks over the next row: the empty columns, the squares
     * attacked along each diagonal, and the squares still to try.
     */
    static final class Queens extends Count {
        int empty, left, right, tries;

        Queens(int empty, int left, int right, int tries) {
            this.empty = empty;
            this.left = left;
            this.right = right;
            this.tries = tries;
        }

        @Override
        protected void compute() {
            while (tries != 0) {
                int first = Integer.lowestOneBit(tries);
                if (first != tries) {
                    result = both(new Queens(empty, left, right, first), new Queens(empty, left, right, tries ^ first));
                    return;
                }
                empty ^= first;
                left = (left | first) << 1;
                right = (right | first) >>> 1;
                tries = empty & ~(left | right);
            }
            result = empty == 0 ? 1 : 0;
        }
    }

    static Supplier<Count> job(String name, int size) {
        return switch (name) {
            case "fib" -> () -> new Fib(size);
            case "tree" -> {
                Node root = new Node(size, 1);
                yield () -> new Sum(root);
            }
            case "queens" -> () -> new Queens((1 << size) - 1, 0, 0, (1 << size) - 1);
            default -> throw new IllegalArgumentException("unknown job " + name);
        };
    }

    public static void main(String[] args) throws IOException {
        if (args[0].equals("version")) {
            System.out.println(System.getProperty("java.vm.name") + " " + Runtime.version());
            return;
        }
        Supplier<Count> job = job(args[0], Integer.parseInt(args[1]));
        ForkJoinPool pool = new ForkJoinPool(Integer.parseInt(args[2]));
        System.gc(); // so that no round pays for promoting the input
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        while (in.readLine() != null) {
            Count root = job.get();
            long start = System.nanoTime();
            // Waiting on the root itself would let this thread help, as an extra worker.
            CompletableFuture.runAsync(root::invoke, pool).join();
            System.out.println((System.nanoTime() - start) + " " + root.result);
        }
    }
}
