package shop;

/** Holds lines. */
@Entity
public class Cart {
    private int size = 0;

    Cart() {}

    /** Sums the lines. */
    @Override
    public int total() {
        return size;
    }
}
