namespace shop {

class Cart {
 public:
  int size() const { return 0; }
  int& total();
};

// Sums the lines.
int& Cart::total() {
  return sum_;
}

template <typename T>
T largest(T a, T b) {
  return a;
}

}  // namespace shop
