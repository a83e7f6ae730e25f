let failures = 0;

exports.used = 0;
exports.count = (worked) => {
  exports.used++;
  failures = worked ? 0 : failures + 1;
};
exports.decide = (left) => (failures >= 2 ? "stuck" : !left ? "done" : exports.used >= 3 ? "budget" : null);
