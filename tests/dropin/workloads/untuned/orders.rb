# Builds hashes, sends them through Marshal and groups them.
total = (1..4).sum do |round|
  orders = Array.new(50_000) do |i|
    { id: i, customer: "customer #{i * round % 5003}", note: 'x' * (i % 120), items: [*0..i % 9] }
  end
  Marshal.load(Marshal.dump(orders)).group_by { |order| order[:customer] }
         .sum { |_, own| own.map { |order| order[:note] }.join(',').length }
end
puts total
