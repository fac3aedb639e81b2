// Everyday scripting, spread over the interpreter, the compiler, the built-ins and the collector.
var seed = 42;
function random(n) {
    seed = (seed * 16807) % 2147483647;
    return seed % n;
}

var syllables = ["ka", "lo", "mi", "ren", "tu", "vas", "po", "e", "shi", "dor", "an", "qu"];
function word() {
    var text = "";
    for (var i = random(3); i >= 0; i--) text += syllables[random(syllables.length)];
    return text;
}

function list(length, make) {
    var items = [];
    while (items.length < length) items.push(make(items.length));
    return items;
}

function invoices() {
    var orders = JSON.parse(JSON.stringify(list(8, function (id) {
        return {id: id, customer: word(), cents: random(10000), paid: random(3) > 0};
    })));
    return orders.filter(function (order) { return order.paid; })
        .sort(function (a, b) { return b.cents - a.cents || a.id - b.id; })
        .map(function (order) { return order.customer.toUpperCase() + ": " + (order.cents / 100).toFixed(2); })
        .join("\n");
}

function accessLog() {
    var hits = {};
    list(4, function () {
        var time = new Date(1.6e12 + random(1e9) * 100).toISOString();
        return time + " GET /" + word() + "?q=" + encodeURIComponent(word() + " é") + " " + (200 + random(3) * 100);
    }).forEach(function (line) {
        var match = /^(\d+)-\S+ (?:GET|POST) \/(\w+)\?q=(\S*) (\d{3})$/.exec(line);
        hits[match[4]] = (hits[match[4]] || match[1]) + decodeURIComponent(match[3]);
    });
    return Object.keys(hits).sort().join().replace(/\d+/g, function (status) { return hits[status]; });
}

function formula(depth) {
    if (depth === 0) return random(2) ? "x" : String(random(99));
    return "(" + formula(depth - 1) + " " + "+-*^|".charAt(random(5)) + " " + formula(depth - 1) + ")";
}

function spreadsheet() {
    var cell = new Function("x", "if (x === 3) throw new RangeError('no data'); return " + formula(3) + ";");
    return list(5, function (row) {
        try {
            return cell(row).toString(16);
        } catch (error) {
            return error.message;
        }
    }).join();
}

function Tree(key) {
    this.key = key;
    this.left = this.right = null;
}
Tree.prototype.insert = function (key) {
    var side = key < this.key ? "left" : "right";
    if (this[side]) this[side].insert(key);
    else this[side] = new Tree(key);
    return this;
};
Tree.prototype.toString = function () { return (this.left || "") + this.key.slice(0, 2) + (this.right || ""); };

function index() {
    return String(list(12, word).reduce(function (tree, key) { return tree.insert(key); }, new Tree("m")));
}

function signal() {
    var samples = new Int16Array(24), energy = 0;
    for (var i = 0; i < samples.length; i++) samples[i] = Math.round(1000 * Math.sin(i / 3)) + random(50);
    for (i = 1; i < samples.length; i++) energy += Math.pow((samples[i] + samples[i - 1]) >> 1, 2);
    return Math.sqrt(energy).toPrecision(6);
}

function main(rounds) {
    var digest = 0;
    while (rounds-- > 0) {
        [invoices, accessLog, spreadsheet, index, signal].forEach(function (task) {
            var result = task();
            for (var i = 0; i < result.length; i += 7) digest = (digest * 31 + result.charCodeAt(i)) % 1000000007;
        });
    }
    return digest;
}
