# Builds an inverted index of generated lines, twice over.
use strict;
use warnings;

for my $round (1 .. 2) {
    my %index;
    for my $line (1 .. 10000) {
        my $text = join ' ', map { 'w' . ($line * $_ * $round % 10007) } 1 .. 8;
        push @{ $index{$_} }, { line => $line, text => $text } for split / /, $text;
    }
    my $length = 0;
    $length += length join ',', map { $_->{line} } @{ $index{$_} } for sort keys %index;
    print scalar(keys %index), " $length\n";
}
