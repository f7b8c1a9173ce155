-- Fills, indexes, groups and updates a table in memory.
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, note TEXT, amount INTEGER);
INSERT INTO orders
SELECT value, 'c' || (value * 7919 % 5003), printf('%.*c', value % 200, 'x') || value, value % 977
FROM generate_series(1, 60000);
CREATE INDEX by_customer ON orders(customer, amount);
SELECT count(*), sum(length(notes))
FROM (SELECT group_concat(upper(note)) AS notes FROM orders GROUP BY customer);
UPDATE orders SET note = replace(note, 'xx', 'y') || customer WHERE amount % 3 = 0;
DELETE FROM orders WHERE amount % 5 = 0;
SELECT count(DISTINCT note), sum(length(json_object('id', id, 'note', note))) FROM orders;
