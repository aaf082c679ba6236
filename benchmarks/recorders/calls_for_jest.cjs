// A Jest reporter that prints how often each test file ran each function, by Jest's own coverage.
module.exports = class {
  onTestResult(_, { testFilePath, coverage }) {
    for (const [file, { fnMap, f: counts }] of Object.entries(coverage ?? {})) {
      for (const [id, count] of Object.entries(counts)) {
        if (count) console.log(JSON.stringify([testFilePath, file, fnMap[id].decl.start.line, count]));
      }
    }
  }
};
