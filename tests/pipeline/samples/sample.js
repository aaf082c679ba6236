const fs = require("fs");

/** Reads the file. */
export async function load(path) {
  return fs.readFileSync(path);
}

export const double = (n) => {
  return n * 2;
};

class Cart {
  // Sums the lines.
  total() {
    return 0;
  }
  clear = () => {};
}

res.send = function (body) {
  return body;
};
